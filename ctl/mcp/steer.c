/* Tools that steer, end or take in work. */
#include "ctl/cli/access.h"
#include "ctl/client/request.h"
#include "ctl/mcp/guard.h"
#include "ctl/mcp/report.h"

static json_object *resolve(struct tool_call *call, GError **error)
{
    const char *ref = json_str(call->params, "ref");
    if (ref)
        return request_resolve(&call->client, ref, error);
    fail(error, ERR_USAGE, "ref is missing");
    return NULL;
}

static json_object *status_of(struct tool_call *call, json_object *agent, GError **error)
{
    return client_ask(&call->client, "agent.status", request_about(json_str(agent, "id")), error);
}

static bool answer(struct tool_call *call, GError **error)
{
    g_autoptr(json_object) target = resolve(call, error);
    g_autoptr(json_object) status = target ? status_of(call, target, error) : NULL;
    if (!status)
        return false;
    json_object *request = json_get(status, "request");
    if (!request)
        return fail(error, ERR_REFUSED, "%.8s is %s, and asks nothing; a new prompt goes by send",
                    json_str(status, "id"), json_str(status, "state"));
    /* The guard's verdict must not pass to a request that takes this one's place. */
    if (!json_get(call->params, "request"))
        json_set_str(call->params, "request", json_str(request, "id"));
    if (!json_is(call->params, "request", json_str(request, "id")))
        return fail(error, ERR_REFUSED, "that request is not the pending one; wait shows what is asked now");
    if (!guard_answer(call->policy, request, json_str(call->params, "answer"), error))
        return false;
    request_add_environ(call->params);
    g_autoptr(json_object) result =
        request_once(&call->client, answer_tool.method, json_object_get(call->params), error);
    if (result)
        g_string_append(call->out, "Answered.\n");
    return result;
}

static bool stop(struct tool_call *call, GError **error)
{
    g_autoptr(json_object) target = resolve(call, error);
    if (!target || (access_needs_sudo(json_str(target, "id")) &&
                    !guard_grant(call->policy, "sudo", "stopping a job of root's", error)))
        return false;
    bool is_job = json_is(target, "kind", "job");
    if (is_job)
        json_object_object_del(call->params, "tree");
    else
        request_add_key(call->params);
    request_add_environ(call->params);
    g_autofree char *method = request_method(target, "stop");
    g_autoptr(json_object) result = client_ask(&call->client, method, json_object_get(call->params), error);
    if (!result)
        return false;
    g_autoptr(json_object) status =
        is_job ? json_object_get(json_get(result, "job")) : status_of(call, target, error);
    if (!status)
        return false;
    report_line(call->out, status);
    report_text(call->out, is_job ? json_str(result, "note") : "Its program is closed.");
    return true;
}

static bool merge(struct tool_call *call, GError **error)
{
    g_autoptr(json_object) result =
        request_add_caller(call->params, NULL, error)
            ? request_once(&call->client, merge_tool.method, json_object_get(call->params), error)
            : NULL;
    if (!result)
        return false;
    if (json_str(result, "commit"))
        g_string_append_printf(call->out, "Merged into %s, now at %.12s: %s\n", json_str(result, "into"),
                               json_str(result, "commit"), json_str(result, "summary"));
    else
        g_string_append(call->out, "There was nothing to merge.\n");
    report_text(call->out, json_str(result, "note"));
    return true;
}

const struct tool answer_tool = {
    .name = "answer",
    .description = "Answers the question or the request for permission on which an agent is blocked, as wait "
                   "showed it. You can always deny a permission; wait says if only the user can allow it.",
    .method = "agent.answer",
    .params = CHOICES("ref", "answer", "request"),
    .run = answer,
};

const struct tool stop_tool = {
    .name = "stop",
    .description =
        "Ends an agent or a job, with all its processes. Its output and changes are kept, and send "
        "can reopen an agent. One that has finished needs no stop.",
    .method = "agent.stop",
    .params = CHOICES("ref", "signal", "tree"),
    .run = stop,
};

const struct tool merge_tool = {
    .name = "merge",
    .description = "Commits the changes in an agent's worktree to the branch that is checked out in your "
                   "directory. Read its diff first. On a conflict nothing is changed.",
    .method = "agent.merge",
    .params = CHOICES("ref", "squash"),
    .run = merge,
};
