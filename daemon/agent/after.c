#include "daemon/agent/after.h"

#include "daemon/agent/prompts.h"
#include "daemon/events/events.h"
#include "daemon/job/refs.h"

static GHashTable *waiting;
static int64_t cursor;

bool after_can_follow(json_object *target, GError **error)
{
    const char *id = json_str(target, "id");
    g_autoptr(json_object) job = job_known(id);
    return job || json_is(target, "kind", "agent") ||
           fail(error, ERR_NOT_FOUND, "no job %s is known here; to ask its host: subagentctl status %s", id,
                id);
}

static enum state state_of_job(const char *ref)
{
    g_autoptr(json_object) job = job_known(ref);
    if (json_is(job, "state", "finished"))
        return json_int(job, "exit_code") ? STATE_FAILED : STATE_DONE;
    return json_is(job, "state", "running") ? STATE_WORKING : STATE_LOST;
}

/* STATE_LOST if it has been removed. */
static enum state state_of(json_object *awaited)
{
    if (json_is(awaited, "kind", "job"))
        return state_of_job(json_str(awaited, "id"));
    g_autoptr(agent_t) other = agent_get(json_str(awaited, "id"));
    g_auto(outcome_t) outcome = {.state = STATE_LOST};
    if (other)
        prompts_outcome(other, json_int(awaited, "prompt"), &outcome, NULL);
    return outcome.state;
}

bool after_is_met(struct agent *agent)
{
    struct record *rec = &agent->rec;
    for (size_t i = json_count(rec->after); i-- > 0;) {
        json_object *awaited = json_at(rec->after, i);
        enum state state = state_of(awaited);
        g_autofree char *message = g_strdup_printf(
            state_is_final(state) ? "it was to start after %s, which ended as %s" : "waiting for %s",
            json_str(awaited, json_str(awaited, "name") ? "name" : "id"), state_names[state]);
        if (state == STATE_DONE) {
            json_object_array_del_idx(rec->after, i, 1);
        } else if (state_is_final(state)) {
            prompts_end(agent, state == STATE_LOST ? STATE_LOST : STATE_FAILED, "after", message);
            return false;
        } else {
            agent_note(agent, "after", message);
        }
    }
    return !json_count(rec->after);
}

static bool collect(const struct event_row *event, void *moved)
{
    if (!g_str_has_suffix(event->type, ".progress"))
        g_hash_table_add(moved, g_strdup(event->id));
    return true;
}

static void on_events(void)
{
    if (!g_hash_table_size(waiting))
        return;
    g_autoptr(GHashTable) moved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    events_read(&cursor, collect, moved);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, waiting);
    for (void *agent; g_hash_table_size(moved) && g_hash_table_iter_next(&iter, &agent, NULL);)
        JSON_EACH (awaited, ((struct agent *)agent)->rec.after)
            if (g_hash_table_contains(moved, json_str(awaited, "id")))
                agent_wake(agent);
}

void after_account(struct agent *agent)
{
    if (!waiting) {
        waiting = g_hash_table_new(NULL, NULL);
        events_listen(on_events);
    }
    if (agent->rec.phase != PHASE_QUEUED || !json_count(agent->rec.after)) {
        g_hash_table_remove(waiting, agent);
        return;
    }
    if (!g_hash_table_size(waiting))
        cursor = events_last_seq();
    g_hash_table_add(waiting, agent);
}
