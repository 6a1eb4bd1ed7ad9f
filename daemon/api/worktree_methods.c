/* Methods about an agent's work in its worktree, and about work that was rescued from one. */
#include "daemon/api/methods.h"

#include "common/env.h"
#include "daemon/agent/handover.h"
#include "daemon/api/caller.h"
#include "daemon/api/refs.h"

static const struct field diff_result[] = {
    {"id", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"name", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"harness", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"worktree", FIELD_PATH, NULL, FIELD_REQUIRED},
    {"changes", FIELD_STRING, "A summary; null if nothing is unmerged", FIELD_NULLABLE},
    {"dir", FIELD_PATH, "Where `git diff FROM TO` shows the changes", FIELD_REQUIRED},
    {"from", FIELD_STRING, "The base commit", FIELD_REQUIRED},
    {"to", FIELD_STRING, "A tree object of all the agent's files", FIELD_REQUIRED},
    {"text", FIELD_STRING, "The first 1 MiB of the diff", FIELD_NULLABLE},
    {"truncated", FIELD_BOOL, NULL, FIELD_NULLABLE},
    {"note", FIELD_STRING, "Something that the user should know", FIELD_NULLABLE},
    {0},
};

static const struct field merge_result[] = {
    {"into", FIELD_STRING, "The branch, or HEAD if that is detached", FIELD_REQUIRED},
    {"commit", FIELD_STRING, "Where it now stands; null if there was nothing to merge", FIELD_NULLABLE},
    {"summary", FIELD_STRING, "How many files and lines changed", FIELD_REQUIRED},
    {"note", FIELD_STRING, "Something that the user should know", FIELD_NULLABLE},
    {0},
};

static const struct field rescue_fields[] = {
    {"id", FIELD_STRING, "Of the agent that the tree was made for", FIELD_REQUIRED},
    {"name", FIELD_STRING, "Of the tree", FIELD_REQUIRED},
    {"time", FIELD_INT, "Milliseconds since the epoch", FIELD_REQUIRED},
    {0},
};

static const struct field list_result[] = {
    {"rescues", FIELD_ARRAY, "Oldest first", FIELD_REQUIRED, NULL, rescue_fields},
    {0},
};

static const struct field restore_result[] = {
    {"branch", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"note", FIELD_STRING, "Something that the user should know", FIELD_NULLABLE},
    {0},
};

/* A reply in the making: the operation's result supplies those of `fields` that `reply` lacks. */
struct pending {
    struct call *call;
    const struct field *fields;
    json_object *reply;
};

static struct pending *pending_new(struct call *call, const struct field *fields)
{
    return g_memdup2(&(struct pending){call, fields, json_object_new_object()}, sizeof(struct pending));
}

static void on_result(json_object *result, const GError *error, void *data)
{
    g_autofree struct pending *pending = data;
    g_autoptr(json_object) reply = pending->reply;
    if (error) {
        call_fail(pending->call, error);
        return;
    }
    for (const struct field *field = pending->fields; field->name; field++)
        if (!json_get(reply, field->name))
            json_set(reply, field->name, json_object_get(json_get(result, field->name)));
    call_reply(pending->call, g_steal_pointer(&reply));
}

/* The client's environment, or NULL if it gave none. */
static char **env_of(json_object *params)
{
    return json_get(params, "environ") ? env_of_client(json_get(params, "environ")) : NULL;
}

/* Copies these members of `params` for the operation. */
static json_object *arguments_of(json_object *params, const char *const *keys)
{
    json_object *arguments = json_object_new_object();
    for (; *keys; keys++)
        json_set(arguments, *keys, json_object_get(json_get(params, *keys)));
    return arguments;
}

static bool has_cwd(struct call *call, json_object *params)
{
    const char *cwd = json_str(params, "cwd");
    if (cwd && g_path_is_absolute(cwd))
        return true;
    g_autoptr(GError) error = NULL;
    fail(&error, ERR_USAGE, "cwd must be the absolute path of a directory in the repository");
    call_fail(call, error);
    return false;
}

static void diff(struct call *call, json_object *params)
{
    g_autoptr(agent_t) agent = refs_agent_of(call, params);
    g_autoptr(GError) error = NULL;
    if (!agent)
        return;
    if (!handover_is_possible(agent, &error)) {
        call_fail(call, error);
        return;
    }
    struct pending *pending = pending_new(call, diff_result);
    json_set_str(pending->reply, "id", agent->rec.id);
    json_set_str(pending->reply, "name", agent->rec.name);
    json_set_str(pending->reply, "harness", agent->rec.harness);
    json_set_str(pending->reply, "worktree", agent->rec.worktree);
    g_auto(GStrv) env = env_of(params);
    workspace_run(agent, "diff", arguments_of(params, CHOICES("format")), env, on_result, pending);
}

static void merge(struct call *call, json_object *params)
{
    g_autoptr(agent_t) agent = has_cwd(call, params) ? refs_agent_of(call, params) : NULL;
    g_auto(GStrv) env = env_of(params);
    if (agent && caller_may(call, "merge", NULL))
        handover_merge(agent, arguments_of(params, CHOICES("cwd", "squash", "message", "no_verify")), env,
                       on_result, pending_new(call, merge_result));
}

static void restore(struct call *call, json_object *params)
{
    if (!has_cwd(call, params) || (json_str(params, "id") && !caller_may(call, "restore work", NULL)))
        return;
    g_auto(GStrv) env = env_of(params);
    struct operation_request request = {"restore", NULL, arguments_of(params, CHOICES("cwd", "id", "branch")),
                                        env};
    worktree_run(&request, on_result,
                 pending_new(call, json_str(params, "id") ? restore_result : list_result));
}

static const struct field diff_params[] = {
    REF_FIELD,
    {"format", FIELD_STRING, "Of `text`; a patch by default", 0, CHOICES("patch", "stat", "none")},
    {"caller", FIELD_INCLUDE, .members = caller_fields},
    {0},
};

static const struct field merge_params[] = {
    REF_FIELD,
    {"squash", FIELD_BOOL, "Make it all one commit"},
    {"message", FIELD_STRING, "Of the commits that this makes; the agent's description by default"},
    {"no_verify", FIELD_BOOL, "Skip the pre-commit and commit-msg hooks"},
    {"caller", FIELD_INCLUDE, .members = caller_fields},
    {0},
};

static const struct field restore_params[] = {
    {"id", FIELD_STRING, "A rescue's id, a unique prefix of one, or its name", FIELD_REQUIRED},
    {"branch", FIELD_STRING, "The branch to make; rescued/NAME by default"},
    {"caller", FIELD_INCLUDE, .members = caller_fields},
    {0},
};

const struct method worktree_methods[] = {
    {"agent.diff", "Shows an agent's changes since its base, committed or not", diff, diff_params,
     diff_result},
    {"agent.merge", "Brings an agent's changes into the branch that is checked out at cwd", merge,
     merge_params, merge_result},
    {"rescue.list", "Lists the work that removals have saved in the repository at cwd", restore,
     caller_fields, list_result},
    {"rescue.restore", "Makes a branch of saved work", restore, restore_params, restore_result},
    {0},
};
