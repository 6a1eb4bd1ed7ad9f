/* Methods that give an agent a prompt, and that return its outcome. */
#include "daemon/api/methods.h"

#include "common/env.h"
#include "common/tail.h"
#include "daemon/agent/after.h"
#include "daemon/agent/commands.h"
#include "daemon/agent/prompts.h"
#include "daemon/agent/spawn.h"
#include "daemon/agent/waiters.h"
#include "daemon/api/caller.h"
#include "daemon/api/refs.h"
#include "daemon/config/settings.h"
#include "daemon/store/keys.h"

static json_object *receipt(const struct agent *agent, int64_t prompt)
{
    json_object *result = json_object_new_object();
    json_set_str(result, "id", agent->rec.id);
    json_set_int(result, "prompt", prompt);
    return result;
}

static bool answer_repeat(struct call *call, const char *method, json_object *params)
{
    json_object *result = keys_recall(method, json_str(params, "key"));
    if (result)
        call_reply(call, result);
    return result;
}

static bool check_cwd(json_object *params, GError **error)
{
    if (!json_str(params, "cwd"))
        json_set_str(params, "cwd", g_get_home_dir());
    const char *cwd = json_str(params, "cwd");
    if (!g_path_is_absolute(cwd))
        return fail(error, ERR_USAGE, "cwd: \"%s\" is not an absolute path", cwd);
    return g_file_test(cwd, G_FILE_TEST_IS_DIR) || fail(error, ERR_USAGE, "%s is not a directory", cwd);
}

static json_object *resolve_all(json_object *refs, GError **error)
{
    g_autoptr(json_object) targets = json_object_new_array();
    JSON_EACH (ref, refs) {
        json_object *target = refs_resolve(json_object_get_string(ref), error);
        if (!target)
            return NULL;
        json_object_array_add(targets, target);
        if (!after_can_follow(target, error))
            return NULL;
    }
    return g_steal_pointer(&targets);
}

/* A spawn that has been checked, while its place is being found. */
struct spawning {
    struct call *call;
    json_object *params, *after;
    struct plan plan;
    struct agent *parent, *host;
    char *prompt;
};

static void spawning_free(struct spawning *spawning)
{
    plan_clear(&spawning->plan);
    json_object_put(spawning->after);
    g_clear_pointer(&spawning->parent, agent_unref);
    g_clear_pointer(&spawning->host, agent_unref);
    g_free(spawning->prompt);
    g_free(spawning);
}

static bool check_spawn(struct spawning *spawning, GError **error)
{
    json_object *params = spawning->params;
    struct plan *plan = &spawning->plan;
    struct agent *parent = spawning->parent = caller_find(params);
    if (!check_cwd(params, error) || !plan_make(plan, params, parent ? parent->rec.spec : NULL, error))
        return false;
    if (json_flag(params, "inherit_context") && !parent)
        return fail(error, ERR_USAGE, "--inherit-context works only when an agent is the caller");
    if (json_str(plan->spec, "in") && !(spawning->host = refs_find_agent(json_str(plan->spec, "in"), error)))
        return false;
    spawning->prompt = spawn_compose(json_str(params, "prompt"), json_str(params, "context"),
                                     json_flag(plan->spec, "inherit_context") ? parent : NULL, error);
    spawning->after = spawning->prompt ? resolve_all(json_get(plan->spec, "after"), error) : NULL;
    return spawning->after;
}

struct spawned {
    struct call *call;
    json_object *result;
};

static void on_left_out(json_object *found, const GError *error, void *data)
{
    g_autofree struct spawned *spawned = data;
    const char *warning = error ? error->message : json_str(found, "note");
    if (warning)
        json_object_array_add(json_get(spawned->result, "warnings"), json_object_new_string(warning));
    call_reply(spawned->call, spawned->result);
}

static void make_agent(struct spawning *spawning, const struct placement *placement)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(agent_t) agent = spawn_agent(
        &(struct spawn){&spawning->plan, spawning->parent, placement, spawning->prompt, spawning->after},
        &error);
    if (!agent) {
        call_fail(spawning->call, error);
        return;
    }
    g_autoptr(json_object) result = receipt(agent, 1);
    json_set(result, "warnings", json_object_get(spawning->plan.warnings));
    keys_remember("agent.spawn", json_str(spawning->params, "key"), result);
    if (!spawn_commit(agent, &error)) {
        call_fail(spawning->call, error);
        return;
    }
    struct spawned spawned = {spawning->call, g_steal_pointer(&result)};
    if (placement->from_head)
        placement_find_left_out(&spawning->plan, json_str(spawning->params, "cwd"), on_left_out,
                                g_memdup2(&spawned, sizeof spawned));
    else
        call_reply(spawned.call, spawned.result);
    agent_step(agent);
}

static void on_placed(const struct placement *placement, const GError *error, void *data)
{
    struct spawning *spawning = data;
    if (!placement)
        call_fail(spawning->call, error);
    /* A request with the same key may have overtaken this one while git was being asked. */
    else if (!answer_repeat(spawning->call, "agent.spawn", spawning->params))
        make_agent(spawning, placement);
    spawning_free(spawning);
}

static void spawn(struct call *call, json_object *params)
{
    if (answer_repeat(call, "agent.spawn", params))
        return;
    g_autoptr(GError) error = NULL;
    struct spawning *spawning = g_memdup2(&(struct spawning){call, params}, sizeof *spawning);
    if (check_spawn(spawning, &error))
        placement_find(&spawning->plan, json_str(params, "cwd"), spawning->host, on_placed, spawning);
    else
        on_placed(NULL, error, spawning);
}

/* The record has been changed, unless there is an `error`. */
static void commit_and_reply(struct call *call, struct agent *agent, json_object *result, GError **error)
{
    if (*error || !agent_commit(agent, error))
        call_fail(call, *error);
    else
        call_reply(call, json_object_get(result));
    agent_step(agent);
}

static void send_prompt(struct call *call, json_object *params)
{
    g_autoptr(agent_t) agent = answer_repeat(call, "agent.send", params) ? NULL : refs_agent_of(call, params);
    if (!agent || !caller_may(call, "prompt", agent))
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *text =
        spawn_compose(json_str(params, "prompt"), json_str(params, "context"), NULL, &error);
    g_auto(GStrv) env = env_of_client(json_get(params, "environ"));
    int64_t number = text ? command_send(agent, text, json_flag(params, "interrupt"), env, &error) : 0;
    g_autoptr(json_object) result = receipt(agent, number);
    if (number)
        keys_remember("agent.send", json_str(params, "key"), result);
    commit_and_reply(call, agent, result, &error);
}

static void resume(struct call *call, json_object *params)
{
    g_autoptr(agent_t) agent =
        answer_repeat(call, "agent.resume", params) ? NULL : refs_agent_of(call, params);
    if (!agent || !caller_may(call, "resume", agent))
        return;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) env = env_of_client(json_get(params, "environ"));
    bool resumed = command_resume(agent, env, &error);
    g_autoptr(json_object) result = receipt(agent, agent->rec.last_prompt);
    if (resumed)
        keys_remember("agent.resume", json_str(params, "key"), result);
    commit_and_reply(call, agent, result, &error);
}

static void reply_outcome(struct call *call, struct agent *agent, const struct outcome *outcome,
                          int64_t cursor)
{
    bool more = false;
    size_t size = tail_page_size(json_int(call_params(call), "limit"));
    g_autofree char *text =
        state_is_final(outcome->state) ? prompts_answer(agent, outcome->prompt, size, &cursor, &more) : NULL;
    json_object *result = receipt(agent, outcome->prompt);
    json_set_str(result, "name", agent->rec.name);
    json_set_str(result, "state", state_names[outcome->state]);
    json_set_str(result, "reason", outcome->reason);
    json_set_str(result, "message", outcome->message);
    json_set(result, "request", outcome->state == STATE_BLOCKED ? json_object_get(agent->rec.request) : NULL);
    json_set_str(result, "text", text);
    json_set_int(result, "cursor", cursor);
    json_set_bool(result, "more", more);
    call_reply(call, result);
}

static void result(struct call *call, json_object *params)
{
    g_autoptr(agent_t) agent = refs_agent_of(call, params);
    g_autoptr(GError) error = NULL;
    g_auto(outcome_t) outcome = {0};
    if (agent && prompts_outcome(agent, json_int(params, "prompt"), &outcome, &error))
        reply_outcome(call, agent, &outcome, json_int(params, "from"));
    else if (agent)
        call_fail(call, error);
}

static bool check_outcome(struct waiter *waiter)
{
    g_autoptr(GError) error = NULL;
    g_auto(outcome_t) outcome = {0};
    if (!prompts_outcome(waiter->agent, json_int(waiter->params, "prompt"), &outcome, &error)) {
        call_fail(waiter->data, error);
        return true;
    }
    bool asks = outcome.state == STATE_BLOCKED && !json_flag(waiter->params, "through_blocked") &&
                !json_is(waiter->agent->rec.request, "id", json_str(waiter->params, "not_request"));
    if (!asks && !state_is_final(outcome.state))
        return false;
    reply_outcome(waiter->data, waiter->agent, &outcome, 0);
    return true;
}

static void wait_for_outcome(struct call *call, json_object *params)
{
    g_autoptr(agent_t) agent = refs_agent_of(call, params);
    if (!agent)
        return;
    if (!json_int(params, "prompt"))
        json_set_int(params, "prompt", agent->rec.last_prompt);
    struct waiter *waiter = waiters_add(&(struct waiter){agent, check_outcome, call, params});
    if (waiter)
        call_on_cancel(call, waiters_cancel, waiter);
}

static const struct field message_fields[] = {
    {"prompt", FIELD_STRING, "The task; with its context, at most 1 MiB", FIELD_REQUIRED},
    {"context", FIELD_STRING, "Text to put before the prompt"},
    KEY_FIELD,
    {"caller", FIELD_INCLUDE, .members = caller_fields},
    {0},
};

static const struct field spawn_params[] = {
    {"role", FIELD_STRING, "The name of a role", FIELD_REQUIRED},
    {"message", FIELD_INCLUDE, .members = message_fields},
    {"settings", FIELD_INCLUDE, .members = setting_fields},
    {0},
};

static const struct field send_params[] = {
    REF_FIELD,
    {"message", FIELD_INCLUDE, .members = message_fields},
    {"interrupt", FIELD_BOOL, "End the current prompt first"},
    {0},
};

static const struct field resume_params[] = {
    REF_FIELD,
    KEY_FIELD,
    {"caller", FIELD_INCLUDE, .members = caller_fields},
    {0},
};

static const struct field wait_params[] = {
    REF_FIELD,
    {"prompt", FIELD_INT, "Its number; the latest by default"},
    {"through_blocked", FIELD_BOOL, "Go on waiting while it is blocked"},
    {"not_request", FIELD_STRING, "Go on waiting while it is blocked on the request with this id"},
    LIMIT_FIELD,
    {0},
};

static const struct field result_params[] = {
    REF_FIELD,
    {"prompt", FIELD_INT, "Its number; the latest by default"},
    {"from", FIELD_INT, "The cursor of the page before"},
    LIMIT_FIELD,
    RAW_FIELD,
    {0},
};

static const struct field receipt_fields[] = {
    {"id", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"prompt", FIELD_INT, "The prompt's number", FIELD_REQUIRED},
    {0},
};

static const struct field spawn_result[] = {
    {"receipt", FIELD_INCLUDE, .members = receipt_fields},
    {"warnings", FIELD_STRINGS, NULL, FIELD_REQUIRED},
    {0},
};

static const struct field outcome_fields[] = {
    {"receipt", FIELD_INCLUDE, .members = receipt_fields},
    {"name", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"state", FIELD_STRING, NULL, FIELD_REQUIRED, state_names},
    {"reason", FIELD_STRING, NULL, FIELD_NULLABLE},
    {"message", FIELD_STRING, NULL, FIELD_NULLABLE},
    {"request", FIELD_OBJECT, NULL, FIELD_NULLABLE, NULL, request_fields},
    {"text", FIELD_STRING, "A page of the answer; if it ended otherwise than done, of its last text",
     FIELD_NULLABLE},
    {"cursor", FIELD_INT, NULL, FIELD_REQUIRED},
    {"more", FIELD_BOOL, "agent.result has another page at the cursor", FIELD_REQUIRED},
    RAW_BYTES_FIELD,
    {0},
};

const struct method prompt_methods[] = {
    {"agent.spawn", "Starts an agent on its first prompt", spawn, spawn_params, spawn_result},
    {"agent.send", "Queues the next prompt, and resumes a closed agent", send_prompt, send_params,
     receipt_fields},
    {"agent.resume", "Reopens the conversation, and continues a prompt that was not done", resume,
     resume_params, receipt_fields},
    {"agent.wait", "Replies when a prompt has ended or is blocked", wait_for_outcome, wait_params,
     outcome_fields},
    {"agent.result", "Tells where a prompt stands, with its answer", result, result_params, outcome_fields},
    {0},
};
