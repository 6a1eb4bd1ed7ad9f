#include "daemon/agent/retention.h"

#include "common/duration.h"
#include "common/file.h"
#include "common/journal.h"
#include "daemon/agent/environment.h"
#include "daemon/agent/handover.h"
#include "daemon/agent/remove.h"
#include "daemon/agent/waiters.h"
#include "daemon/config/config.h"
#include "daemon/events/events.h"
#include "daemon/job/id.h"
#include "daemon/job/listing.h"
#include "daemon/store/keys.h"

#include <malloc.h>

enum {
    REMOVALS_PER_TURN = 64,
    DIRECTORIES_PER_TURN = 256
};

struct sweep {
    bool dry_run;
    int64_t before;
    int64_t reached, serial;                 /* the age and serial of the last agent visited */
    struct agent *agent;                     /* the one whose tree is being released */
    GDir *directories;                       /* of agents, until each has been checked for a record */
    struct agent *doomed[REMOVALS_PER_TURN]; /* emptied within each turn */
    size_t doomed_count;
    json_object *result;
    struct event *turn;
    void (*done)(json_object *result, void *data);
    void *data;
};

static void report(struct sweep *sweep, const struct agent *agent, const GError *error)
{
    if (!error) {
        json_object_array_add(json_get(sweep->result, "removed"), json_object_new_string(agent->rec.id));
        return;
    }
    json_object *kept = json_object_new_object();
    json_set_str(kept, "id", agent->rec.id);
    json_set_str(kept, "reason", error->message);
    json_object_array_add(json_get(sweep->result, "kept"), kept);
}

static void expire(struct sweep *sweep, struct agent *agent, const GError *refusal)
{
    g_autoptr(GError) error = NULL;
    if (agent->rec.changes)
        fail(&error, ERR_REFUSED, "it has unmerged changes: %s", agent->rec.changes);
    if (error || refusal || sweep->dry_run || agent->removed || !remove_prepare(agent, &error))
        report(sweep, agent, error ? error : refusal);
    else
        sweep->doomed[sweep->doomed_count++] = agent_ref(agent);
}

static void remove_doomed(struct sweep *sweep)
{
    g_autoptr(GError) error = NULL;
    remove_prepared(sweep->doomed, sweep->doomed_count, &error);
    for (size_t i = 0; i < sweep->doomed_count; i++) {
        report(sweep, sweep->doomed[i], error);
        agent_unref(sweep->doomed[i]);
    }
    sweep->doomed_count = 0;
}

void retention_give_back(void)
{
    store_shrink();
    malloc_trim(0);
}

static void finish(struct sweep *sweep)
{
    if (!sweep->dry_run) {
        /* A key outlives a short retention, so that a client's retry is still recognised. */
        keys_expire(MIN(sweep->before, now_ms() - DAY));
        events_expire(MIN(sweep->before, now_ms() - HOUR));
        store_commit(NULL);
        environment_remove_drafts();
        retention_give_back();
    }
    if (sweep->done)
        sweep->done(sweep->result, sweep->data);
    else
        json_object_put(sweep->result);
    event_free(sweep->turn);
    g_free(sweep);
}

static void on_released(json_object *result, const GError *error, void *data)
{
    struct sweep *sweep = data;
    g_autoptr(agent_t) agent = g_steal_pointer(&sweep->agent);
    expire(sweep, agent, error);
    remove_doomed(sweep);
    timer_set(sweep->turn, 0);
}

/*
 * A daemon that died in the middle of a spawn or a removal left these. Any other directory without a record
 * may be from a database that was moved aside, and stays.
 */
static bool is_leftover(const char *id)
{
    g_autofree char *dir = agent_dir(id), *journal = g_build_filename(dir, JOURNAL_FILE, NULL);
    return g_uuid_string_is_valid(id) &&
           (file_size(journal) < 0 ||
            store_get_int("SELECT 1 FROM events WHERE type = 'agent.removed' AND id = ?", "s", id));
}

static void discard_leftovers(struct sweep *sweep)
{
    for (int i = 0; i < DIRECTORIES_PER_TURN; i++) {
        const char *id = g_dir_read_name(sweep->directories);
        if (!id) {
            g_clear_pointer(&sweep->directories, g_dir_close);
            break;
        }
        if (store_get_int("SELECT 1 FROM agents WHERE id = ?", "s", id))
            continue;
        if (is_leftover(id) && !store_failed())
            remove_files_of(id);
        break;
    }
    timer_set(sweep->turn, 0);
}

static void on_turn(evutil_socket_t fd, short what, void *data)
{
    struct sweep *sweep = data;
    if (sweep->directories) {
        discard_leftovers(sweep);
        return;
    }
    for (int i = 0; i < REMOVALS_PER_TURN; i++) {
        g_autofree char *id = store_get_text("SELECT id FROM agents INDEXED BY agents_age WHERE (updated_at, "
                                             "serial) > (?, ?) AND updated_at <= ?"
                                             " AND NOT live ORDER BY updated_at, serial LIMIT 1",
                                             "iii", sweep->reached, sweep->serial, sweep->before);
        g_autoptr(agent_t) agent = id ? agent_get(id) : NULL;
        if (!agent || agent->rec.worktree)
            remove_doomed(sweep);
        if (!agent) {
            finish(sweep);
            return;
        }
        sweep->reached = agent->rec.updated_at;
        sweep->serial = agent->rec.serial;
        if (agent->rec.worktree) {
            sweep->agent = agent_ref(agent);
            handover_release(agent, sweep->dry_run ? RELEASE_CHECK : RELEASE_EXPIRED, on_released, sweep);
            return;
        }
        expire(sweep, agent, NULL);
    }
    remove_doomed(sweep);
    timer_set(sweep->turn, 0);
}

static void begin(void *data)
{
    struct sweep *sweep = data;
    timer_set(sweep->turn, 0);
}

void retention_apply(bool dry_run, void (*done)(json_object *result, void *data), void *data)
{
    g_autofree char *agents = agent_dir(NULL);
    struct sweep *sweep = g_new(struct sweep, 1);
    *sweep = (struct sweep){
        .dry_run = dry_run,
        .before = now_ms() - json_int(config(), "retention"),
        .directories = dry_run ? NULL : g_dir_open(agents, 0, NULL),
        .result = json_load("{\"removed\": [], \"kept\": []}"),
        .turn = evtimer_new(loop_base(), on_turn, sweep),
        .done = done,
        .data = data,
    };
    /* Such an agent looks closed, and is live for only a moment more. */
    waiters_await_trees(workspace_is_leaving, begin, sweep);
}

static void on_day(evutil_socket_t fd, short what, void *data)
{
    remove_trash();
    retention_apply(false, NULL, NULL);
    listing_refresh_behind(HOST_LOCAL, NULL);
    timer_set(data, DAY);
}

void retention_start(void)
{
    /* Not at once: the client that started us may be about to ask for an old result. */
    struct event *daily = evtimer_new(loop_base(), on_day, event_self_cbarg());
    timer_set(daily, HOUR);
}
