#include "daemon/job/cache.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/events/events.h"
#include "daemon/os/log.h"
#include "daemon/store/store.h"

#include <string.h>

enum {
    COMMAND_SHOWN = 200,
    RECENT_JOBS = 20
};

static char *get_record(const char *host, const char *id)
{
    return store_get_text("SELECT record FROM jobs WHERE host = ? AND id = ?", "ss", host, id);
}

bool cache_has(const char *host, const char *id)
{
    g_autofree char *record = get_record(host, id);
    return record != NULL;
}

json_object *cache_get(const char *host, const char *id)
{
    g_autofree char *record = get_record(host, id);
    return json_load(record);
}

/* The job as a listing shows it: without output, and without all of a long command. */
static json_object *make_record(json_object *job)
{
    json_object *record = json_object_new_object();
    json_object_object_foreach (job, key, value)
        if (!g_str_equal(key, "output_tail"))
            json_set(record, key, json_object_get(value));
    const char *command = json_str(job, "command");
    if (command && strlen(command) > COMMAND_SHOWN) {
        g_autofree char *summary = text_summary(command, COMMAND_SHOWN);
        json_set_str(record, "command", summary);
    }
    return record;
}

void cache_put(json_object *job, bool announce)
{
    const char *host = json_str(job, "host"), *id = json_str(job, "id"), *state = json_str(job, "state");
    g_autoptr(json_object) record = make_record(job);
    g_autofree char *old_text = get_record(host, id);
    if (g_strcmp0(old_text, json_text(record)) == 0)
        return;
    g_autoptr(json_object) old = json_load(old_text);
    /* Replies on different links can overtake each other, but a job never runs again. */
    if (json_is(old, "state", "finished") && g_str_equal(state, "running"))
        return;

    store_write(
        "INSERT INTO jobs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET record = ?8,"
        "  state = ?4, changed_at = CASE WHEN state = ?4 THEN changed_at ELSE ?7 END",
        "ssssiiij", host, id, json_str(job, "name"), state, json_int(job, "started_at"), now_ms(),
        json_get(job, "ended_at") ? json_int(job, "ended_at") : now_ms(), record);
    if (old ? !json_is(old, "state", state) : announce)
        events_record("job.state", json_str(job, "ref"), json_text(record));
}

void cache_remove(const char *host, const char *id)
{
    g_autoptr(json_object) job = cache_get(host, id);
    if (!job)
        return;
    store_write("DELETE FROM jobs WHERE host = ? AND id = ?", "ss", host, id);
    events_record("job.removed", json_str(job, "ref"), json_text(job));
}

void cache_commit(void)
{
    g_autoptr(GError) error = NULL;
    if (!store_commit(&error))
        log_error("%s", error->message);
}

int64_t cache_listed_at(const char *host)
{
    return store_get_int("SELECT time FROM job_listings WHERE host = ?", "s", host);
}

void cache_set_listed_at(const char *host, int64_t time)
{
    store_write("INSERT OR REPLACE INTO job_listings VALUES (?, ?)", "si", host, time);
}

/* Takes `query`. */
static json_object *collect_jobs(store_rows *query)
{
    g_autoptr(store_rows) rows = query;
    json_object *jobs = json_object_new_array();
    while (store_next(rows))
        json_object_array_add(jobs, json_load(store_text(rows, 0)));
    return jobs;
}

char **cache_hosts(void)
{
    /* It hops from host to host, where DISTINCT would read every job. */
    return store_get_strings(
        "WITH RECURSIVE hosts (last) AS (SELECT min(host) FROM jobs UNION ALL"
        "  SELECT (SELECT min(host) FROM jobs WHERE host > last) FROM hosts WHERE last IS NOT NULL)"
        " SELECT last FROM hosts WHERE last IS NOT NULL",
        "");
}

char **cache_ids(const char *host, int64_t time)
{
    return store_get_strings("SELECT id FROM jobs WHERE host = ? AND added_at < ?", "si", host, time);
}

json_object *cache_running(void)
{
    return collect_jobs(store_query("SELECT record FROM jobs WHERE state = 'running'", ""));
}

json_object *cache_match(const char *ref)
{
    const char *colon = strrchr(ref, ':'), *word = colon ? colon + 1 : ref;
    g_autofree char *host = colon ? g_strndup(ref, (size_t)(colon - ref)) : NULL;
    return collect_jobs(store_query("SELECT record FROM jobs WHERE (?1 IS NULL OR host = ?1)"
                                    "  AND (name = ?2 OR (id >= ?2 AND id < ?2 || '~')) LIMIT 10",
                                    "ss", host, *word ? word : NULL));
}

void cache_append(GString *array, const char *host, const struct cache_filter *filter, const char *members)
{
    static const char all[] = "SELECT record FROM jobs WHERE host = ?1 AND state = coalesce(?2, state)"
                              "  ORDER BY started_at, id";
    static const char recent[] =
        "SELECT record FROM jobs WHERE host = ?1 AND state = coalesce(?2, state) AND id IN ("
        "  SELECT id FROM jobs INDEXED BY jobs_running WHERE host = ?1 AND state = 'running' UNION ALL"
        "  SELECT * FROM (SELECT id FROM jobs WHERE host = ?1 AND state != 'running' AND changed_at > ?3"
        "    ORDER BY changed_at DESC, id DESC LIMIT ?4)) ORDER BY started_at, id";
    g_autoptr(store_rows) rows =
        filter->recent ? store_query(recent, "ssid", host, filter->state, now_ms() - DAY, RECENT_JOBS)
                       : store_query(all, "ss", host, filter->state);
    while (store_next(rows)) {
        if (array->str[array->len - 1] != '[')
            g_string_append_c(array, ',');
        g_string_append(array, store_text(rows, 0));
        array->str[array->len - 1] = ',';
        g_string_append_c(g_string_append(array, members), '}');
    }
}
