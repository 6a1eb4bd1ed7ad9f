#include "ctl/mcp/wait.h"

#include "common/duration.h"
#include "ctl/client/request.h"
#include "ctl/mcp/report.h"

#include <string.h>

/* For the last look at all jobs together, since a host may be out of reach. */
#define LOOK_PATIENCE (3 * SECOND)

enum {
    MAX_TARGETS = 64
};

/* A target gains `request`, the id of its wait, and then `outcome` or `error`. */
static bool is_pending(json_object *target)
{
    return !json_get(target, "outcome") && !json_get(target, "error");
}

static bool send_waits(struct tool_call *call, json_object *targets, GError **error)
{
    JSON_EACH (target, targets) {
        if (!is_pending(target))
            continue;
        json_object *params = request_about(json_str(target, "id"));
        if (json_is(target, "kind", "job")) {
            request_add_environ(params);
        } else {
            json_set_int(params, "prompt", json_int(target, "prompt"));
            json_set_int(params, "limit", (int64_t)(TOOL_PAGE / json_count(targets)));
        }
        g_autofree char *method = request_method(target, "wait");
        int64_t id = client_send(&call->client, method, params, error);
        if (!id)
            return false;
        json_set_int(target, "request", id);
    }
    return true;
}

static void take_reply(json_object *targets, json_object *reply)
{
    JSON_EACH (target, targets) {
        if (json_int(target, "request") != json_int(reply, "id"))
            continue;
        json_set(target, "outcome", json_object_get(json_get(reply, "result")));
        json_set(target, "error", json_object_get(json_get(reply, "error")));
    }
}

static bool is_over(const struct tool_call *call, json_object *targets)
{
    size_t ended = 0;
    JSON_EACH (target, targets) {
        if (json_is(json_get(target, "outcome"), "state", "blocked"))
            return true;
        ended += !is_pending(target);
    }
    return ended >= (json_flag(call->extras, "any") ? 1 : json_count(targets));
}

static bool collect(struct tool_call *call, json_object *targets, int64_t until, GError **error)
{
    while (!is_over(call, targets)) {
        g_autoptr(json_object) reply = NULL;
        if (!client_next(&call->client, until, NULL, &reply, error))
            return false;
        if (!reply)
            break;
        take_reply(targets, reply);
    }
    return true;
}

/* Asks about a target whose wait has had no reply, since it too may have ended. Returns whether it has. */
static bool look_at(struct tool_call *call, json_object *target, size_t size)
{
    json_object *params = request_about(json_str(target, "id"));
    json_set_int(params, "prompt", json_int(target, "prompt"));
    json_set_int(params, "limit", (int64_t)size);
    json_object *outcome = client_ask(&call->client, "agent.result", params, NULL);
    json_set(target, "outcome", outcome);
    return outcome && !g_strv_contains(CHOICES("queued", "starting", "working"), json_str(outcome, "state"));
}

/* The same for the jobs. */
static void look_at_jobs(struct tool_call *call, json_object *targets)
{
    int64_t deadline = call->client.deadline;
    call->client.deadline = MIN(deadline, client_clock() + LOOK_PATIENCE);
    JSON_EACH (target, targets) {
        if (!is_pending(target) || !json_is(target, "kind", "job"))
            continue;
        json_object *params = request_about(json_str(target, "id"));
        request_add_environ(params);
        json_set(target, "outcome", client_call(&call->client, "job.status", params, NULL));
    }
    call->client.deadline = deadline;
}

/* Returns whether there is still something to wait for. */
static bool report_agent(struct tool_call *call, json_object *target, size_t size)
{
    bool pending = is_pending(target) && !look_at(call, target, size);
    json_object *outcome = json_get(target, "outcome");
    if (!outcome)
        return true;
    g_autoptr(json_object) status =
        client_ask(&call->client, "agent.status", request_about(json_str(target, "id")), NULL);
    json_set(outcome, "tool", pending ? json_object_get(json_get(status, "tool")) : NULL);
    json_set(outcome, "changes", json_object_get(json_get(status, "changes")));
    report_line(call->out, outcome);
    report_trouble(call->out, call->policy, outcome, 0, size);
    report_answer(call->out, outcome);
    return pending;
}

static bool report_job(struct tool_call *call, json_object *target, size_t size)
{
    json_object *job = json_get(target, "outcome");
    if (!job) {
        g_string_append_printf(call->out, "Job %s: no end seen yet\n", json_str(target, "id"));
        return true;
    }
    report_line(call->out, job);
    const char *tail = json_str(job, "output_tail");
    size_t length = tail ? strlen(tail) : 0;
    if (length > size)
        tail = g_utf8_find_next_char(tail + length - size, NULL);
    report_text(call->out, tail);
    if (length > size || json_int(job, "output_size") > (int64_t)length)
        g_string_append(call->out, "[Those are its last lines; read gives all of its output.]\n");
    return json_is(job, "state", "running");
}

static void report_all(struct tool_call *call, json_object *targets)
{
    size_t size = TOOL_PAGE / json_count(targets);
    bool pending = false;
    look_at_jobs(call, targets);
    JSON_EACH (target, targets) {
        g_string_append(call->out, target_at ? "\n" : "");
        if (json_get(target, "error"))
            g_string_append_printf(call->out, "%s: %s\n", json_str(target, "id"),
                                   json_str(json_get(target, "error"), "message"));
        else if (json_is(target, "kind", "job"))
            pending |= report_job(call, target, size);
        else
            pending |= report_agent(call, target, size);
    }
    if (pending)
        g_string_append(call->out, "\n[Still working. Call wait again for what has not ended.]\n");
}

bool wait_for(struct tool_call *call, json_object *targets, GError **error)
{
    int64_t until = call->until;
    if (json_get(call->extras, "timeout"))
        until = MIN(until, client_clock() + json_int(call->extras, "timeout"));
    while (!send_waits(call, targets, error) || !collect(call, targets, until, error))
        if (!client_recover(&call->client, error))
            return false;
    report_all(call, targets);
    return true;
}

static bool run(struct tool_call *call, GError **error)
{
    g_autoptr(json_object) found =
        client_ask(&call->client, wait_tool.method, json_object_get(call->params), error);
    json_object *targets = json_get(found, "refs");
    if (!found)
        return false;
    if (!json_count(targets))
        return fail(error, ERR_USAGE, "give refs or a group");
    if (json_count(targets) > MAX_TARGETS)
        return fail(error, ERR_LIMIT, "one wait takes at most %d agents and jobs", MAX_TARGETS);
    return wait_for(call, targets, error);
}

const struct tool wait_tool = {
    .name = "wait",
    .description = "Waits until agents have answered their latest prompts and jobs have ended, or until one "
                   "is blocked on a question. Returns each one's state, with the answer or the last lines of "
                   "output. Only the state \"done\", or exit code 0, is success. If it returns \"Still "
                   "working\", nothing is wrong: call it again.",
    .method = "ref.resolve",
    .params = CHOICES("refs", "group"),
    .extras =
        (const struct field[]){
            {"any", FIELD_BOOL, "Return as soon as one has ended"},
            {"timeout", FIELD_DURATION, "Return sooner than the server would"},
            {0},
        },
    .only_reads = true,
    .run = run,
};
