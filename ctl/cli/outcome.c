#include "ctl/cli/outcome.h"

#include "common/text.h"
#include "ctl/cli/pages.h"
#include "ctl/client/request.h"
#include "ctl/render/format.h"

#include <string.h>

int outcome_status(json_object *outcome)
{
    return json_int(outcome, "exit_code") ? 1 : state_find(json_str(outcome, "state"))->exit_status;
}

static bool is_job(json_object *outcome)
{
    return json_str(outcome, "host") != NULL;
}

static void explain_job(json_object *job)
{
    const char *ref = json_str(job, "ref");
    if (json_is(job, "state", "finished"))
        out_complain("%s finished with exit code %d", ref, (int)json_int(job, "exit_code"));
    else if (json_is(job, "state", "lost"))
        out_complain("%s is lost: it is gone, and left no exit code (see: subagentctl logs %s)", ref, ref);
    else
        out_complain("%s is missing: %s has no such job", ref, json_str(job, "host"));
}

static void advise(GString *out, json_object *outcome, const char *id)
{
    json_object *request = json_get(outcome, "request");
    int status = outcome_status(outcome);
    if (json_is(request, "kind", "permission"))
        g_string_append_printf(out, "\nTo go on: subagentctl answer %s allow|deny", id);
    else if (json_is(request, "kind", "question"))
        g_string_append_printf(out, "\nTo go on: subagentctl answer %s TEXT", id);
    else if (status == EXIT_BLOCKED)
        g_string_append_printf(out, "\nTo go on: subagentctl attach %s", id);
    else if (status == EXIT_LOST)
        g_string_append_printf(out, "\nTo go on: subagentctl resume %s", id);
    else if (status == EXIT_PENDING)
        g_string_append_printf(out, "\nFor its answer: subagentctl wait %s", id);
}

void outcome_explain(json_object *outcome)
{
    int status = outcome_status(outcome);
    if (status == 0)
        return;
    if (is_job(outcome)) {
        explain_job(outcome);
        return;
    }
    struct word id = format_id(json_str(outcome, "id"));
    json_object *request = json_get(outcome, "request");
    const char *name = json_str(outcome, "name");
    const char *reason = request ? json_str(request, "kind") : json_str(outcome, "reason");
    const char *message = request ? json_str(request, "text") : json_str(outcome, "message");
    const char *verb = status == 1 ? "" : status == EXIT_STOPPED ? "was " : "is ";

    g_autoptr(GString) out = g_string_new(id.text);
    g_string_append_printf(out, "%s%s %s%s", name ? " " : "", name ? name : "", verb,
                           json_str(outcome, "state"));
    if (reason && !json_is(outcome, "state", reason))
        g_string_append_printf(out, " (%s)", reason);
    if (!text_is_blank(message)) {
        g_autofree char *trimmed = g_strchomp(g_strdup(message));
        g_string_append_printf(out, ":%c%s", strchr(trimmed, '\n') ? '\n' : ' ', trimmed);
    }
    advise(out, outcome, id.text);
    out_complain("%s", out->str);
}

bool outcome_complete(struct client *client, json_object *outcome, GError **error)
{
    if (!request_whole_answer(client, outcome, error))
        return false;
    json_object_object_del(outcome, "cursor");
    json_object_object_del(outcome, "more");
    return true;
}

/* A failure's message often quotes the last output. */
static bool would_show_twice(json_object *outcome)
{
    const char *text = json_str(outcome, "text"), *message = json_str(outcome, "message");
    if (!text || !message || json_flag(outcome, "more") || !json_is(outcome, "state", "failed") ||
        !out_is_terminal(stdout) || !out_is_terminal(stderr))
        return false;
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    return strstr(message, trimmed) != NULL;
}

static bool print_answer(struct client *client, json_object *outcome, GError **error)
{
    g_autoptr(json_object) params = request_about(json_str(outcome, "id"));
    json_set_int(params, "prompt", json_int(outcome, "prompt"));
    return pages_print(client, &(struct pages){"agent.result", params, outcome}, error);
}

int outcome_print(const struct args *args, struct client *client, json_object *outcome, GError **error)
{
    if (args->json && !outcome_complete(client, outcome, error))
        return 1;
    if (args->json)
        out_json(outcome);
    else if (is_job(outcome))
        printf("%s %s\n", json_str(outcome, "ref"), json_str(outcome, "state"));
    else if (!would_show_twice(outcome) && !print_answer(client, outcome, error))
        return 1;
    outcome_explain(outcome);
    return outcome_status(outcome);
}
