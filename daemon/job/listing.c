#include "daemon/job/listing.h"

#include "common/duration.h"
#include "daemon/config/config.h"
#include "daemon/job/id.h"
#include "daemon/job/job.h"
#include "daemon/job/monitor.h"

#define FRESH_TIME SECOND

static GList *refreshing; /* the hosts that have a refresh behind the scenes */

/* {snag: why its last listing was not whole, needs_password, expired: [REF]} */
static json_object *notes_on(const char *host)
{
    static json_object *notes;
    if (!notes)
        notes = json_object_new_object();
    if (!json_get(notes, host)) {
        json_set(notes, host, json_object_new_object());
        json_set(json_get(notes, host), "expired", json_object_new_array());
    }
    return json_get(notes, host);
}

static void set_snag(const char *host, const GError *error)
{
    json_set_str(notes_on(host), "snag", error ? error->message : NULL);
    json_set_bool(notes_on(host), "needs_password", error && error_code(error) == ERR_PASSWORD);
}

/* `task->cursor` is when the listing was asked for. A job that was added since may be missing from it. */
static void take_in(struct task *task, const struct host_answer *answer, bool sudo)
{
    bool dry_run = json_flag(task->params, "dry_run");
    JSON_EACH (item, answer->expired) {
        const char *id = json_object_get_string(item);
        json_object *ref = json_get(json_get(answer->jobs, id), "ref");
        if (!ref)
            continue;
        json_object_array_add(json_get(task->result, "expired"), json_object_get(ref));
        if (dry_run)
            continue;
        json_object_array_add(json_get(notes_on(task->host), "expired"), json_object_get(ref));
        monitor_observe(json_get(answer->jobs, id), false, NULL);
        monitor_forget(task->host, id);
        json_object_object_del(answer->jobs, id);
    }
    json_object_object_foreach (answer->jobs, listed, job)
        if (!job_exec_is_active(listed))
            monitor_observe(job, false, NULL);
    g_auto(GStrv) known = cache_ids(task->host, task->cursor);
    for (char **id = known; *id; id++)
        if (job_id_is_sudo(*id) == sudo && !json_get(answer->jobs, *id))
            monitor_forget(task->host, *id);
}

static void ask(struct task *task, bool sudo, task_reply_fn *on_reply)
{
    task->cursor = now_ms();
    task_ask_on(task, shell_get(task->host, sudo, json_get(task->params, "environ")),
                request_list(sudo, json_int(config(), "retention"), !json_flag(task->params, "dry_run")),
                on_reply);
}

static void finish(struct task *task, const GError *snag)
{
    set_snag(task->host, snag);
    cache_set_listed_at(task->host, now_ms());
    cache_commit();
    task_finish(task, json_object_get(task->result));
}

static void on_root_listing(struct task *task, const struct shell_outcome *outcome)
{
    g_autoptr(GError) snag = NULL;
    if (outcome->error)
        fail(&snag, error_code(outcome->error), "the jobs of root were not listed: %s",
             outcome->error->message);
    else
        take_in(task, &outcome->answer, true);
    finish(task, snag);
}

static bool knows_root_jobs(const char *host)
{
    g_auto(GStrv) ids = cache_ids(host, INT64_MAX);
    for (char **id = ids; *id; id++)
        if (job_id_is_sudo(*id))
            return true;
    return false;
}

static void on_listing(struct task *task, const struct shell_outcome *outcome)
{
    if (outcome->error) {
        set_snag(task->host, outcome->error);
        task_fail(task, outcome->error);
        return;
    }
    take_in(task, &outcome->answer, false);
    if (outcome->answer.sudo || knows_root_jobs(task->host)) {
        cache_commit();
        ask(task, true, on_root_listing);
    } else {
        finish(task, NULL);
    }
}

void listing_refresh(struct task *task)
{
    task->result = json_object_new_object();
    json_set(task->result, "expired", json_object_new_array());
    ask(task, false, on_listing);
}

static void on_refreshed(json_object *result, const GError *error, void *host)
{
    refreshing = g_list_remove(refreshing, host);
    g_free(host);
}

static const char *trouble(const char *host)
{
    const char *lost = shell_trouble(shell_get(host, false, NULL));
    return lost ? lost : json_str(notes_on(host), "snag");
}

void listing_refresh_behind(const char *host, json_object *params)
{
    if (g_list_find_custom(refreshing, host, (GCompareFunc)g_strcmp0) ||
        (ABS(now_ms() - cache_listed_at(host)) < FRESH_TIME && !trouble(host)))
        return;
    refreshing = g_list_prepend(refreshing, g_strdup(host));
    listing_refresh(task_new(host, NULL, params, on_refreshed, refreshing->data));
}

struct sweep {
    json_object *result;
    size_t awaited;
    void (*done)(json_object *result, void *data);
    void *data;
};

struct visit {
    struct sweep *sweep;
    char *host;
};

static void on_swept(json_object *result, const GError *error, void *data)
{
    g_autofree struct visit *visit = data;
    g_autofree char *host = visit->host;
    struct sweep *sweep = visit->sweep;
    JSON_EACH (ref, json_get(result, "expired"))
        json_object_array_add(json_get(sweep->result, "removed"), json_object_get(ref));
    json_set(notes_on(host), "expired", json_object_new_array());
    if (trouble(host)) {
        json_object *kept = json_object_new_object();
        g_autofree char *all = g_strconcat(host, ":*", NULL);
        json_set_str(kept, "id", all);
        json_set_str(kept, "reason", trouble(host));
        json_object_array_add(json_get(sweep->result, "kept"), kept);
    }
    if (--sweep->awaited)
        return;
    sweep->done(sweep->result, sweep->data);
    g_free(sweep);
}

void listing_sweep(json_object *params, json_object *result, void (*done)(json_object *result, void *data),
                   void *data)
{
    g_auto(GStrv) hosts = listing_hosts();
    struct sweep *sweep = g_new(struct sweep, 1);
    *sweep = (struct sweep){result, g_strv_length(hosts), done, data};
    for (char **host = hosts; *host; host++) {
        struct visit *visit = g_new(struct visit, 1);
        *visit = (struct visit){sweep, g_strdup(*host)};
        listing_refresh(task_new(*host, NULL, params, on_swept, visit));
    }
}

void listing_take_expired(json_object *refs, const char *host)
{
    JSON_EACH (ref, json_get(notes_on(host), "expired"))
        json_object_array_add(refs, json_object_get(ref));
    json_set(notes_on(host), "expired", json_object_new_array());
}

bool listing_is_known(const char *host)
{
    g_auto(GStrv) ids = cache_ids(host, INT64_MAX);
    return ids[0] || cache_listed_at(host);
}

char **listing_hosts(void)
{
    g_auto(GStrv) known = cache_hosts();
    g_autoptr(GStrvBuilder) hosts = g_strv_builder_new();
    g_strv_builder_add(hosts, HOST_LOCAL);
    for (char **host = known; *host; host++)
        if (!g_str_equal(*host, HOST_LOCAL))
            g_strv_builder_add(hosts, *host);
    return g_strv_builder_end(hosts);
}

json_object *listing_describe(const char *host)
{
    json_object *about = json_object_new_object();
    int64_t listed_at = cache_listed_at(host);
    json_set_str(about, "host", host);
    json_set(about, "listed_at", listed_at ? json_object_new_int64(listed_at) : NULL);
    json_set_bool(about, "stale", trouble(host) != NULL);
    json_set_str(about, "error", trouble(host));
    json_set_bool(about, "needs_password", json_flag(notes_on(host), "needs_password"));
    json_set_str(about, "link", shell_link_kind(shell_get(host, false, NULL)));
    return about;
}

void listing_append(GString *array, const char *host, const struct cache_filter *filter)
{
    g_autoptr(json_object) about = listing_describe(host);
    g_autofree char *members =
        g_strdup_printf("\"listed_at\":%s,\"stale\":%s", json_text(json_get(about, "listed_at")),
                        json_text(json_get(about, "stale")));
    cache_append(array, host, filter, members);
}
