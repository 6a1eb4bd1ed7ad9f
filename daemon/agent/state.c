/* How a change to an agent takes effect. */
#include "daemon/agent/agent.h"

#include "common/duration.h"
#include "daemon/agent/evidence.h"
#include "daemon/agent/requests.h"
#include "daemon/agent/slots.h"
#include "daemon/agent/transcript.h"
#include "daemon/agent/waiters.h"
#include "daemon/events/events.h"
#include "daemon/os/log.h"

enum {
    RETRY_MS = 1000
};

static enum state derive_state(const struct record *rec)
{
    if (rec->phase == PHASE_IDLE)
        return (enum state)rec->state;
    if (rec->phase == PHASE_QUEUED)
        return STATE_QUEUED;
    if (json_count(rec->requests) && !rec->ending)
        return STATE_BLOCKED;
    return rec->phase == PHASE_WORKING ? STATE_WORKING : STATE_STARTING;
}

static void derive(struct agent *agent)
{
    struct record *rec = &agent->rec;
    bool was_blocked = rec->state == STATE_BLOCKED;
    rec->state = derive_state(rec);
    rec->open = rec->stage != STAGE_CLOSED;
    rec->live = rec->open || rec->phase != PHASE_IDLE || rec->reopen || rec->in_tree;

    json_object_put(rec->request);
    rec->request = rec->state == STATE_BLOCKED ? requests_view(agent) : NULL;
    if (rec->request || was_blocked)
        agent_note(agent, json_str(rec->request, "kind"), json_str(rec->request, "text"));

    if (rec->state == STATE_WORKING && !rec->working_since) {
        rec->working_since = rec->progress_at = now_ms();
    } else if (rec->state != STATE_WORKING && rec->working_since) {
        rec->worked_ms += now_ms() - rec->working_since;
        rec->working_since = 0;
    }
}

void agent_publish(struct agent *agent)
{
    struct record *rec = &agent->rec, *told = &agent->told;
    derive(agent);
    if (record_looks_equal(rec, told))
        return;
    bool moved = rec->state != told->state || rec->prompt != told->prompt ||
                 g_strcmp0(json_str(rec->request, "id"), json_str(told->request, "id")) != 0;
    if (moved)
        rec->updated_at = now_ms();
    g_autoptr(GString) view = g_string_sized_new(1024);
    record_append_view(view, rec);
    events_record(moved ? "agent.state" : "agent.progress", rec->id, view->str);
    record_copy(told, rec);
}

static void take_back(struct agent *agent)
{
    if (!agent->saved.id) {
        agent->removed = true;
        slots_forget(agent);
        return;
    }
    record_copy(&agent->rec, &agent->saved);
    record_copy(&agent->told, &agent->saved);
    evidence_rewind(agent);
    slots_account(agent);
    timer_set(agent->wake, RETRY_MS);
}

static bool store(struct agent *agent, GError **error)
{
    if (!transcript_flush(agent, error)) {
        store_rollback();
        return false;
    }
    if (!agent->saved.id)
        record_insert(&agent->rec);
    else if (!record_equal(&agent->rec, &agent->saved))
        record_update(&agent->rec);
    return store_commit(error);
}

bool agent_commit(struct agent *agent, GError **error)
{
    struct record *rec = &agent->rec, *saved = &agent->saved;
    g_autoptr(GError) cause = NULL;
    agent_publish(agent);
    if (!store(agent, &cause)) {
        log_error("%s; agents keep running, and their results are collected once this is mended",
                  cause->message);
        take_back(agent);
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (record_equal(rec, saved)) {
        if (agent->log_followers)
            waiters_wake(agent);
        return true;
    }

    bool was_live = saved->live;
    record_copy(saved, rec);
    waiters_wake(agent);
    slots_account(agent);
    if (rec->live && !was_live)
        agent_ref(agent);
    else if (was_live && !rec->live)
        agent_unref(agent);
    return true;
}
