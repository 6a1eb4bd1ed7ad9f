#include "common/duration.h"
#include "ctl/cli/access.h"
#include "ctl/cli/args.h"
#include "ctl/client/request.h"
#include "ctl/render/format.h"
#include "ctl/render/table.h"

#include <inttypes.h>
#include <string.h>

static void print_text(json_object *status, const char *key)
{
    table_print_field(key, STYLE_PLAIN, json_str(status, key));
}

G_GNUC_PRINTF(2, 3) static void print(const char *label, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *value = g_strdup_vprintf(format, args);
    va_end(args);
    table_print_field(label, STYLE_PLAIN, value);
}

static void print_count(json_object *status, const char *label, const char *key)
{
    if (json_int(status, key))
        print(label, "%" PRId64, json_int(status, key));
}

static void print_time(json_object *status, const char *label, const char *key)
{
    if (json_int(status, key))
        print(label, "%s ago", format_age(now_ms() - json_int(status, key)).text);
}

static void print_state(json_object *status)
{
    const char *state = json_str(status, "state"), *reason = json_str(status, "reason");
    g_autofree char *full = reason ? g_strdup_printf("%s (%s)", state, reason) : g_strdup(state);
    table_print_field("state", state_find(state)->style, full);
}

static void print_agent(json_object *agent)
{
    json_object *request = json_get(agent, "request");
    int64_t tokens = json_int(agent, "context_tokens"), window = json_int(agent, "context_window");
    print_text(agent, "id");
    table_print_field("name", STYLE_BOLD, json_str(agent, "name"));
    print_text(agent, "description");
    print_state(agent);
    if (!json_is(request, "text", json_str(agent, "message")))
        print_text(agent, "message");
    if (request) {
        table_print_field(json_str(request, "kind"), STYLE_YELLOW, json_str(request, "text"));
        table_print_field("request", STYLE_PLAIN, json_object_get_string(json_get(request, "id")));
    }
    print_text(agent, "tool");
    print_text(agent, "role");
    print_text(agent, "harness");
    print_text(agent, "model");
    print_text(agent, "group");
    table_print_field("parent", STYLE_PLAIN, format_id(json_str(agent, "parent")).text);
    print_count(agent, "prompt", "prompt");
    print_count(agent, "queued", "prompts_queued");
    print_count(agent, "turns", "turns");
    if (tokens && window)
        print("context", "%s (%s of %s tokens)", format_context(tokens, window).text,
              format_context(tokens, 0).text, format_context(window, 0).text);
    else if (tokens)
        print("context", "%s tokens", format_context(tokens, 0).text);
    print_count(agent, "restarts", "restarts");
    if (json_flag(agent, "open") && json_int(agent, "pid"))
        print("program", "open, pid %" PRId64, json_int(agent, "pid"));
    else
        print("program", "%s", json_flag(agent, "open") ? "open" : "closed");
    table_print_field("directory", STYLE_PLAIN, json_str(agent, "cwd"));
    if (!json_is(agent, "worktree", json_str(agent, "cwd")))
        print_text(agent, "worktree");
    print_text(agent, "branch");
    print_text(agent, "changes");
    print_time(agent, "started", "created_at");
    print_time(agent, "updated", "updated_at");
}

static void print_job(json_object *job)
{
    const char *state = json_str(job, "state");
    table_print_field("job", STYLE_PLAIN, json_str(job, "ref"));
    table_print_field("name", STYLE_BOLD, json_str(job, "name"));
    table_print_field("state", format_job_style(state, json_int(job, "exit_code")), state);
    table_print_field("exit code", STYLE_PLAIN, json_object_get_string(json_get(job, "exit_code")));
    print_count(job, "pid", "pid");
    print_text(job, "command");
    table_print_field("directory", STYLE_PLAIN, json_str(job, "cwd"));
    print_time(job, "started", "started_at");
    print_time(job, "ended", "ended_at");
    if (json_get(job, "output_size"))
        print("size", "%" PRId64 " bytes", json_int(job, "output_size"));
    table_print_field("output", STYLE_PLAIN, json_str(job, "output_tail"));
}

/* Only a job's REF has a colon. Any other is tried as an agent's first, which saves asking what it is. */
static json_object *fetch(struct client *client, const char *ref, GError **error)
{
    g_autoptr(json_object) job = NULL;
    if (!strchr(ref, ':')) {
        json_object *agent = client_ask(client, "agent.status", request_about(ref), error);
        if (agent || error_code(*error) != ERR_USAGE)
            return agent;
        g_clear_error(error);
        if (!(job = request_resolve(client, ref, error)))
            return NULL;
    }
    return access_ask(client, "job.status", request_about(job ? json_str(job, "id") : ref), error);
}

static int run(const struct args *args, struct client *client, GError **error)
{
    g_autoptr(json_object) status = fetch(client, args->operands[0], error);
    if (!status)
        return 1;
    if (args->json)
        out_json(status);
    else
        (json_str(status, "host") ? print_job : print_agent)(status);
    return json_is(status, "state", "missing") ? EXIT_MISSING : 0;
}

const struct command status_command = {
    .name = "status",
    .synopsis = "REF",
    .summary = "Show one agent or job in full",
    .operands = OPERANDS({"REF", VALUE_REF}),
    .examples =
        EXAMPLES({"Go to its worktree", "cd \"$(subagentctl status 3f9c --json | jq -r .worktree)\""}),
    .run = run,
};
