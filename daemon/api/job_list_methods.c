/* The method that lists jobs. */
#include "daemon/api/methods.h"

#include "daemon/events/events.h"
#include "daemon/job/id.h"
#include "daemon/job/listing.h"

#include <inttypes.h>

struct listing {
    struct call *call;
    json_object *params;
    char **hosts;
    int awaited;
    GError *error;
};

static void reply_with_listing(const struct listing *listing)
{
    struct cache_filter filter = {json_str(listing->params, "state"), json_flag(listing->params, "recent")};
    g_autoptr(json_object) hosts = json_object_new_array();
    g_autoptr(json_object) expired = json_object_new_array();
    g_autoptr(GString) text = g_string_new("{\"jobs\":[");
    for (char **host = listing->hosts; *host; host++) {
        listing_append(text, *host, &filter);
        json_object_array_add(hosts, listing_describe(*host));
        if (!json_flag(listing->params, "cached"))
            listing_take_expired(expired, *host);
    }
    g_string_append_printf(text, "],\"hosts\":%s,\"expired\":%s,\"seq\":%" PRId64 "}", json_text(hosts),
                           json_text(expired), events_last_seq());
    call_reply_text(listing->call, text->str);
}

static void on_host_listed(json_object *result, const GError *error, void *data)
{
    struct listing *listing = data;
    const char *named = json_str(listing->params, "host");
    if (error && named && !listing_is_known(named))
        listing->error = g_error_copy(error);
    if (--listing->awaited)
        return;
    if (listing->error)
        call_fail(listing->call, listing->error);
    else
        reply_with_listing(listing);
    g_clear_error(&listing->error);
    g_strfreev(listing->hosts);
    g_free(listing);
}

static void handle_list(struct call *call, json_object *params)
{
    const char *named = json_str(params, "host");
    g_autoptr(GError) error = NULL;
    if (named && !job_host_check(named, &error)) {
        call_fail(call, error);
        return;
    }
    struct listing *listing = g_new(struct listing, 1);
    *listing =
        (struct listing){call, params, named ? g_strdupv((char **)CHOICES(named)) : listing_hosts(), 1};
    for (char **host = listing->hosts; *host && !json_flag(params, "cached"); host++) {
        bool first = !cache_listed_at(*host) && (named || g_str_equal(*host, HOST_LOCAL));
        if (first || json_flag(params, "refresh")) {
            listing->awaited++;
            listing_refresh(task_new(*host, NULL, params, on_host_listed, listing));
        } else {
            listing_refresh_behind(*host, params);
        }
    }
    on_host_listed(NULL, NULL, listing);
}

static const struct field freshness_fields[] = {
    {"listed_at", FIELD_INT, "When the host last listed its jobs", FIELD_NULLABLE},
    {"stale", FIELD_BOOL, "Whether the host has failed to answer since", FIELD_REQUIRED},
    {0},
};

static const struct field listed_fields[] = {
    {"", FIELD_INCLUDE, .members = job_fields},
    {"", FIELD_INCLUDE, .members = freshness_fields},
    {0},
};

static const struct field host_fields[] = {
    {"host", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"", FIELD_INCLUDE, .members = freshness_fields},
    {"error", FIELD_STRING, "Why it is stale", FIELD_NULLABLE},
    {"needs_password", FIELD_BOOL, "Whether that is sudo asking for one", FIELD_REQUIRED},
    {"link", FIELD_STRING, "What last carried its requests: sh, libssh or ssh", FIELD_NULLABLE},
    {0},
};

const struct method job_list_methods[] = {
    {"job.list", "Lists jobs from the cache, oldest first on each host, and refreshes it in the background",
     handle_list,
     (const struct field[]){
         {"host", FIELD_STRING, "By default this machine, and each host that has jobs in the cache"},
         {"refresh", FIELD_BOOL, "Ask the hosts first"},
         {"cached", FIELD_BOOL, "Ask no host, not even in the background"},
         {"state", FIELD_STRING, "Only in this state", .choices = job_states},
         {"recent", FIELD_BOOL, "Of those that have ended, only each host's latest 20 of the last day"},
         {"", FIELD_INCLUDE, .members = job_access_fields},
         {0},
     },
     (const struct field[]){
         {"jobs", FIELD_ARRAY, NULL, FIELD_REQUIRED, .members = listed_fields},
         {"hosts", FIELD_ARRAY, NULL, FIELD_REQUIRED, .members = host_fields},
         {"expired", FIELD_STRINGS, "The jobs that retention has removed since the last listing",
          FIELD_REQUIRED},
         {"seq", FIELD_INT, "The newest event that the listing reflects", FIELD_REQUIRED},
         {0},
     }},
    {0},
};
