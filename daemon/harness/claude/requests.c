#include "daemon/harness/claude/requests.h"

#include "daemon/harness/claude/phases.h"
#include "daemon/harness/hooks.h"
#include "daemon/harness/reading.h"

#include <string.h>

#define QUESTION_TOOL "AskUserQuestion"

static char *describe_questions(json_object *questions)
{
    GString *text = g_string_new(NULL);
    JSON_EACH (question, questions) {
        g_string_append_printf(text, "%s%s", text->len ? "\n" : "", json_str(question, "question") ?: "");
        JSON_EACH (option, json_get(question, "options"))
            g_string_append_printf(text, "\n  %zu. %s: %s", option_at + 1, json_str(option, "label") ?: "",
                                   json_str(option, "description") ?: "");
    }
    if (json_count(questions) > 1)
        g_string_append(text, "\nAnswer each on a line of its own.");
    return g_string_free(text, false);
}

static char *describe(json_object *payload)
{
    json_object *input = json_get(payload, "tool_input");
    const char *tool = json_str(payload, "tool_name") ?: "A tool", *subject = tool_subject(input);
    if (strcmp(tool, QUESTION_TOOL) == 0)
        return describe_questions(json_get(input, "questions"));
    /* No one member is known to say what an MCP server's tool would do. */
    return g_strdup_printf("%s: %s", tool,
                           subject && !g_str_has_prefix(tool, "mcp__") ? subject : json_text(input));
}

void claude_requests_add(struct session *session, json_object *record)
{
    json_object *payload = json_get(record, "payload"), *request = json_object_new_object();
    g_autofree char *text = describe(payload);
    json_set_str(request, "id", json_str(record, "request"));
    json_set_int(request, "time", json_int(record, "time"));
    json_set_int(request, "hash", g_str_hash(text));
    if (!json_get(session->memo, "requests"))
        json_set(session->memo, "requests", json_object_new_array());
    json_object_array_add(json_get(session->memo, "requests"), request);

    /* These tools are only approved by a reply that hands their input back. */
    bool question = json_is(payload, "tool_name", QUESTION_TOOL);
    bool echoed = question || json_is(payload, "tool_name", "ExitPlanMode");
    REPORT(session, REPORT_BLOCKED, .name = question ? "question" : "permission", .text = text,
           .id = json_str(record, "request"), .detail = echoed ? json_get(payload, "tool_input") : NULL);
}

bool claude_requests_pending(const struct session *session)
{
    return json_count(json_get(session->memo, "requests")) > 0;
}

/* The core then releases the hook, which a tool that a person has approved still waits for. */
static void settle(struct session *session, size_t index)
{
    json_object *requests = json_get(session->memo, "requests");
    REPORT(session, REPORT_UNBLOCKED, .id = json_str(json_at(requests, index), "id"));
    json_object_array_del_idx(requests, index, 1);
}

void claude_requests_tool_ended(struct session *session, json_object *payload)
{
    g_autofree char *text = describe(payload);
    JSON_EACH (request, json_get(session->memo, "requests")) {
        if (json_int(request, "hash") == g_str_hash(text)) {
            settle(session, request_at);
            break;
        }
    }
}

void claude_requests_settle_before(struct session *session, int64_t time)
{
    while (claude_requests_pending(session) &&
           json_int(json_at(json_get(session->memo, "requests"), 0), "time") < time)
        settle(session, 0);
}

/* An option's number stands for its label. */
static const char *choice(json_object *question, const char *text)
{
    json_object *options = json_get(question, "options");
    guint64 number;
    bool numbered =
        json_count(options) && g_ascii_string_to_unsigned(text, 10, 1, json_count(options), &number, NULL);
    return numbered ? json_str(json_at(options, number - 1), "label") : text;
}

/* One line for each question, or else the whole text for all of them. */
static json_object *make_answers(json_object *questions, const char *text)
{
    g_autofree char *whole = g_strstrip(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(whole, "\n", -1);
    bool by_line = g_strv_length(lines) == json_count(questions);
    json_object *answers = json_object_new_object();
    JSON_EACH (question, questions)
        json_set_str(answers, json_str(question, "question") ?: "",
                     choice(question, by_line ? g_strstrip(lines[question_at]) : whole));
    return answers;
}

bool claude_answer(struct session *session, struct answer *answer, GError **error)
{
    bool question = json_is(answer->request, "kind", "question");
    if (question && answer->verdict == ANSWER_ALLOW)
        return fail(error, ERR_USAGE, "this is a question: answer with text, an option's number, or deny");
    json_object *input = json_get(answer->request, "detail");
    if (question && answer->verdict == ANSWER_TEXT && !json_get(input, "questions"))
        return fail(error, ERR_REFUSED, "this question cannot be answered from here: deny it, or attach");

    bool allow = answer->verdict == (question ? ANSWER_TEXT : ANSWER_ALLOW);
    if (allow && question)
        json_set(input, "answers", make_answers(json_get(input, "questions"), answer->text));
    const char *refusal = answer->verdict == ANSWER_TEXT ? answer->text : "The user denied this.";
    answer->reply = hook_permission_reply(allow ? NULL : refusal, input);

    json_object *requests = json_get(session->memo, "requests");
    JSON_EACH (request, requests)
        if (json_is(request, "id", json_str(answer->request, "id")))
            json_object_array_del_idx(requests, request_at, 1);
    /* The status file tells of this dialog for a moment longer, which must not count as another one. */
    FORGET(session, "seen");
    return true;
}
