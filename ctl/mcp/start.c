/* Tools that give work. */
#include "ctl/cli/launch.h"
#include "ctl/client/request.h"
#include "ctl/mcp/roles.h"
#include "ctl/mcp/wait.h"
#include "ctl/render/format.h"

/* `said` opens the reply, so that the id is known even if the wait fails. */
static bool submit(struct tool_call *call, const struct tool *tool, const char *said, GError **error)
{
    request_add_environ(call->params);
    request_add_key(call->params);
    g_autoptr(json_object) started =
        client_ask(&call->client, tool->method, json_object_get(call->params), error);
    if (!started)
        return false;
    const char *job = json_str(started, "ref");
    g_string_append_printf(call->out, "%s %s.\n", said, job ? job : format_id(json_str(started, "id")).text);
    JSON_EACH (warning, json_get(started, "warnings"))
        g_string_append_printf(call->out, "Warning: %s\n", json_object_get_string(warning));
    if (!json_flag(call->extras, "wait"))
        return true;
    json_set_str(started, "kind", job ? "job" : "agent");
    if (job)
        json_set_str(started, "id", job);
    g_autoptr(json_object) targets = json_object_new_array();
    json_object_array_add(targets, g_steal_pointer(&started));
    return wait_for(call, targets, error);
}

static bool spawn(struct tool_call *call, GError **error)
{
    return request_add_caller(call->params, json_str(call->extras, "cwd"), error) &&
           roles_check(call, error) && submit(call, &spawn_tool, "Started agent", error);
}

static bool follow_up(struct tool_call *call, GError **error)
{
    return submit(call, &send_tool, "Sent to agent", error);
}

static bool run(struct tool_call *call, GError **error)
{
    return launch_add_directory(call->params, json_str(call->extras, "cwd"), error) &&
           submit(call, &run_tool, "Started job", error);
}

static const struct field wait_field[] = {
    {"wait", FIELD_BOOL, "Go on as the wait tool does, in place of returning at once"},
    {0},
};

const struct tool spawn_tool = {
    .name = "spawn",
    .description = "Starts a coding agent in the background, and returns its id. It does not see this "
                   "conversation, so give it a complete task and say what to report. Get its answer with "
                   "wait. An agent in a worktree starts from the last commit, unless dirty is set, and its "
                   "changes stay there until merge. Only role and prompt are needed.",
    .method = "agent.spawn",
    .params =
        CHOICES("role", "prompt", "name", "group", "harness", "model", "thinking", "permissions", "max_turns",
                "timeout", "on_blocked", "worktree", "base", "dirty", "in", "after", "trust"),
    .extras =
        (const struct field[]){
            {"cwd", FIELD_PATH, "Its directory; yours by default"},
            {"", FIELD_INCLUDE, .members = wait_field},
            {0},
        },
    .run = spawn,
};

const struct tool send_tool = {
    .name = "send",
    .description = "Gives an agent a follow-up prompt, after those that it already has. It remembers its "
                   "conversation, and is reopened if it was closed or stopped.",
    .method = "agent.send",
    .params = CHOICES("ref", "prompt", "interrupt"),
    .extras = wait_field,
    .run = follow_up,
};

const struct tool run_tool = {
    .name = "run",
    .description = "Starts a command as a background job, here or on an SSH host, and returns its id. It has "
                   "no time limit, and outlasts a lost connection. Use wait for its exit code and read for "
                   "its output. For a shell line, give a list of one string: [\"make && make check\"].",
    .method = "job.start",
    .params = CHOICES("command", "host", "in", "name", "sudo"),
    .extras =
        (const struct field[]){
            {"cwd", FIELD_PATH, "Its directory; by default yours, or on another host the home directory"},
            {"", FIELD_INCLUDE, .members = wait_field},
            {0},
        },
    .run = run,
};
