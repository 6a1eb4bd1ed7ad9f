/* Tools that show what there is. */
#include "ctl/client/request.h"
#include "ctl/mcp/report.h"

#include <inttypes.h>

static json_object *ask(struct tool_call *call, const char *method, json_object *target, json_object *params,
                        GError **error)
{
    json_set_str(params, "ref", json_str(target, "id"));
    return client_ask(&call->client, method, params, error);
}

/* Parameters for a page, with the argument `key` and the cursor. */
static json_object *paged(const struct tool_call *call, const char *key)
{
    json_object *params = json_object_new_object();
    json_set(params, key, json_object_get(json_get(call->extras, key)));
    json_set(params, "from", json_object_get(json_get(call->extras, "from")));
    json_set_int(params, "limit", TOOL_PAGE);
    return params;
}

/* For a text that the daemon gives whole. Returns whether this was its last page. */
static bool show_page(struct tool_call *call, const char *text, const char *otherwise)
{
    int64_t next =
        report_page(call->out, text && *text ? text : otherwise, json_int(call->extras, "from"), TOOL_PAGE);
    if (next)
        g_string_append_printf(call->out, "[More: call again with from=%" PRId64 ".]\n", next);
    return !next;
}

static bool read_answer(struct tool_call *call, json_object *agent, GError **error)
{
    g_autoptr(json_object) outcome = ask(call, "agent.result", agent, paged(call, "prompt"), error);
    if (!outcome)
        return false;
    report_line(call->out, outcome);
    report_trouble(call->out, call->policy, outcome, json_int(call->extras, "from"), TOOL_PAGE);
    report_answer(call->out, outcome);
    return true;
}

static bool read_log(struct tool_call *call, json_object *target, GError **error)
{
    g_autofree char *method = request_method(target, "logs");
    json_object *params = paged(call, "tail");
    /* "Call again with from" leaves the other arguments as they were. */
    if (json_get(params, "from"))
        json_object_object_del(params, "tail");
    if (json_is(target, "kind", "job")) {
        request_add_environ(params);
        json_set_bool(params, "all", true);
    }
    g_autoptr(json_object) page = ask(call, method, target, params, error);
    if (!page)
        return false;
    report_text(call->out, json_str(page, "text"));
    if (json_flag(page, "more") || !json_flag(page, "ended"))
        g_string_append_printf(call->out, "[%s: call again with from=%" PRId64 ".]\n",
                               json_flag(page, "more") ? "More" : "That is all so far. For what comes later",
                               json_int(page, "cursor"));
    else
        g_string_append(call->out, "[End.]\n");
    return true;
}

static bool read_diff(struct tool_call *call, json_object *agent, GError **error)
{
    json_object *params = json_object_new_object();
    request_add_environ(params);
    g_autoptr(json_object) diff = ask(call, "agent.diff", agent, params, error);
    if (!diff)
        return false;
    report_text(call->out, json_str(diff, "note"));
    if (show_page(call, json_str(diff, "text"), "No changes.") && json_flag(diff, "truncated"))
        g_string_append_printf(call->out, "[Cut at 1 MiB. For all of it, run `git diff %s %s` in %s.]\n",
                               json_str(diff, "from"), json_str(diff, "to"), json_str(diff, "dir"));
    return true;
}

static bool read_screen(struct tool_call *call, json_object *agent, GError **error)
{
    g_autoptr(json_object) screen = ask(call, "agent.peek", agent, json_object_new_object(), error);
    if (screen)
        show_page(call, json_str(screen, "text"), "The screen is empty.");
    return screen;
}

static bool read_one(struct tool_call *call, GError **error)
{
    g_autoptr(json_object) target = request_resolve(&call->client, json_str(call->extras, "ref"), error);
    if (!target)
        return false;
    const char *what = json_str(call->extras, "what");
    if (!what)
        what = json_is(target, "kind", "job") || json_get(call->extras, "tail") ? "log" : "answer";
    return (g_str_equal(what, "answer") ? read_answer
            : g_str_equal(what, "log")  ? read_log
            : g_str_equal(what, "diff") ? read_diff
                                        : read_screen)(call, target, error);
}

static bool append_listing(struct tool_call *call, GString *lines, const char *noun, json_object *params,
                           GError **error)
{
    g_autofree char *text = client_list(&call->client, noun, params, NULL, error);
    g_autoptr(json_object) list = json_load(text);
    for (size_t i = json_count(list); i--;)
        report_line(lines, json_at(list, i));
    return text;
}

static bool list(struct tool_call *call, GError **error)
{
    bool with_jobs = !json_get(call->params, "state") && !json_get(call->params, "group");
    g_autoptr(json_object) jobs = json_object_new_object();
    json_set_bool(jobs, "recent", !json_flag(call->params, "all"));
    request_add_environ(jobs);
    json_set_bool(call->params, "brief", true);
    g_autoptr(GString) lines = g_string_new(NULL);
    if (!append_listing(call, lines, "agent", json_object_get(call->params), error) ||
        (with_jobs && !append_listing(call, lines, "job", g_steal_pointer(&jobs), error)))
        return false;
    show_page(call, lines->str, "No agents or jobs.");
    return true;
}

static const struct field from_field[] = {
    {"from", FIELD_INT, "Where to go on, as the page before says"},
    {0},
};

const struct tool read_tool = {
    .name = "read",
    .description = "Reads a page of an agent's answer, conversation log, diff or screen, or of a job's "
                   "output. It never waits.",
    .params = (const char *const[]){NULL},
    .extras =
        (const struct field[]){
            {"ref", FIELD_STRING, "The id or name of an agent or a job", FIELD_REQUIRED},
            {"what", FIELD_STRING, "By default an agent's answer, or a job's log", 0,
             CHOICES("answer", "log", "diff", "screen")},
            {"prompt", FIELD_INT, "The number of the prompt whose answer to read; the latest by default"},
            {"tail", FIELD_INT, "Start a log at its last so many lines"},
            {"", FIELD_INCLUDE, .members = from_field},
            {0},
        },
    .only_reads = true,
    .run = read_one,
};

const struct tool list_tool = {
    .name = "list",
    .description = "Lists the user's open and recent agents, newest first, and then jobs, with their states. "
                   "Some may belong to other conversations. To learn when one ends, use wait.",
    .method = "agent.list",
    .params = CHOICES("all", "state", "group"),
    .extras = from_field,
    .only_reads = true,
    .run = list,
};
