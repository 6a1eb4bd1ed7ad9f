/* Methods that steer, end or forget an agent. */
#include "daemon/api/methods.h"

#include "common/text.h"
#include "daemon/agent/commands.h"
#include "daemon/agent/handover.h"
#include "daemon/agent/remove.h"
#include "daemon/agent/requests.h"
#include "daemon/agent/stop.h"
#include "daemon/agent/waiters.h"
#include "daemon/api/caller.h"
#include "daemon/api/refs.h"
#include "daemon/store/keys.h"

#include <signal.h>

static void answer(struct call *call, json_object *params)
{
    g_autoptr(agent_t) agent = refs_agent_of(call, params);
    if (!agent || !caller_may(call, "answer", agent))
        return;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) keys = json_count(json_get(params, "keys")) ? json_to_strv(json_get(params, "keys")) : NULL;
    const char *text = json_str(params, "answer");
    if (keys ? text != NULL : text_is_blank(text))
        fail(&error, ERR_USAGE, "give either an answer or keys");
    else if (requests_answer(agent, json_str(params, "request"), text, (const char *const *)keys, &error))
        agent_commit(agent, &error);
    call_finish(error, call);
    agent_step(agent);
}

static bool check_interrupted(struct waiter *waiter)
{
    if (waiter->agent->rec.ending)
        return false;
    call_reply(waiter->data, NULL);
    return true;
}

static void interrupt(struct call *call, json_object *params)
{
    g_autoptr(agent_t) agent = refs_agent_of(call, params);
    if (!agent || !caller_may(call, "interrupt", agent))
        return;
    g_autoptr(GError) error = NULL;
    if (keys_claim("agent.interrupt", json_str(params, "key"), agent->rec.id))
        command_interrupt(agent);
    if (!agent_commit(agent, &error)) {
        call_fail(call, error);
        return;
    }
    struct waiter *waiter = waiters_add(&(struct waiter){agent, check_interrupted, call});
    if (waiter)
        call_on_cancel(call, waiters_cancel, waiter);
    agent_step(agent);
}

static void stop(struct call *call, json_object *params)
{
    g_autoptr(agent_t) agent = refs_agent_of(call, params);
    if (!agent || !caller_may(call, "stop", agent))
        return;
    g_auto(GStrv) ids =
        json_flag(params, "tree") ? stop_family(agent->rec.id) : g_strdupv((char **)CHOICES(agent->rec.id));
    stop_agents(ids, json_is(params, "signal", "KILL") ? SIGKILL : SIGTERM, json_str(params, "key"),
                call_finish, call);
}

/* A removal checks that no work would be lost, stops the agent, releases its tree, and only then forgets it.
 */
struct removal {
    struct call *call;
    struct agent *agent;
    bool force;
};

static void finish_removal(json_object *released, const GError *failure, void *data)
{
    g_autofree struct removal *removal = data;
    g_autoptr(agent_t) agent = removal->agent;
    g_autoptr(GError) error = NULL;
    if (failure || !remove_agent(agent, &error)) {
        call_fail(removal->call, failure ? failure : error);
        return;
    }
    json_object *result = json_object_new_object();
    json_set_str(result, "note", json_str(released, "note"));
    call_reply(removal->call, result);
}

static void release_stopped(const GError *failure, void *data)
{
    struct removal *removal = data;
    if (failure)
        finish_removal(NULL, failure, removal);
    else
        handover_release(removal->agent, removal->force ? RELEASE_FORCED : RELEASE_ASKED, finish_removal,
                         removal);
}

static void stop_checked(json_object *checked, const GError *failure, void *data)
{
    struct removal *removal = data;
    if (failure)
        finish_removal(NULL, failure, removal);
    else
        stop_agents((char **)CHOICES(removal->agent->rec.id), SIGTERM, NULL, release_stopped, removal);
}

static void forget(struct call *call, json_object *params)
{
    g_autoptr(agent_t) agent = refs_agent_of(call, params);
    if (!agent || !caller_may(call, "remove", agent))
        return;
    if (agent->rec.phase != PHASE_IDLE && !json_flag(params, "force")) {
        g_autoptr(GError) error = NULL;
        fail(&error, ERR_REFUSED, "%.8s is %s; stop it first, or use --force", agent->rec.id,
             state_names[agent->rec.state]);
        call_fail(call, error);
        return;
    }
    struct removal *removal = g_new(struct removal, 1);
    *removal = (struct removal){call, agent_ref(agent), json_flag(params, "force")};
    if (agent->rec.open && !removal->force)
        handover_release(agent, RELEASE_CHECK, stop_checked, removal);
    else
        stop_checked(NULL, NULL, removal);
}

static const struct field answer_params[] = {
    REF_FIELD,
    {"answer", FIELD_STRING, "allow, deny, or the text that answers a question"},
    {"keys", FIELD_STRINGS, "tmux key names, for any other dialog"},
    {"request", FIELD_STRING, "Answer only if the request with this id is the pending one"},
    ENVIRON_FIELD,
    {0},
};

static const struct field interrupt_params[] = {REF_FIELD, KEY_FIELD, ENVIRON_FIELD, {0}};

static const struct field stop_params[] = {
    REF_FIELD,
    {"signal", FIELD_STRING, "TERM, the default, is followed by KILL after two seconds", 0,
     CHOICES("TERM", "KILL")},
    {"tree", FIELD_BOOL, "Also the agents that it spawned, and theirs"},
    KEY_FIELD,
    ENVIRON_FIELD,
    {0},
};

static const struct field remove_params[] = {
    REF_FIELD,
    {"force", FIELD_BOOL, "Even if it is still at work; unmerged work is saved under a rescue ref"},
    ENVIRON_FIELD,
    {0},
};

static const struct field remove_result[] = {
    {"note", FIELD_STRING, "Something that the user should know", FIELD_NULLABLE},
    {0},
};

const struct method control_methods[] = {
    {"agent.answer", "Answers what a blocked agent asks", answer, answer_params},
    {"agent.interrupt", "Ends the current prompt, and replies when it has ended", interrupt,
     interrupt_params},
    {"agent.stop", "Ends the agent's program, and replies when its processes are gone", stop, stop_params},
    {"agent.remove", "Closes an agent and forgets it", forget, remove_params, remove_result},
    {0},
};
