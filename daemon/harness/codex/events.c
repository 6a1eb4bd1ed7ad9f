/*
 * The memo holds the ids of the latest turns that were `started`, taken as a prompt (`turn`) and `answered`
 * by the model; `open` until that prompt ends; `calls` if the response being read calls a tool; and `since`,
 * before which the lines of the session file are history.
 */
#include "daemon/harness/codex/codex.h"

#include "common/duration.h"
#include "daemon/harness/hooks.h"

#include <string.h>

const char *const codex_line_marks[] = {
    "\"task_started\"", "\"task_complete\"",      "\"turn_aborted\"", "\"UserMessage\"",
    "\"AgentMessage\"", "\"token_usage_record\"", "_call\"",          NULL,
};

static void begin_turn(struct session *session, const char *turn, const char *prompt)
{
    if (!turn || json_is(session->memo, "turn", turn))
        return;
    json_set_str(session->memo, "turn", turn);
    json_set_bool(session->memo, "open", true);
    json_set_bool(session->memo, "calls", false);
    REPORT(session, REPORT_ACCEPTED, .text = prompt);
}

static bool in_turn(const struct session *session, json_object *payload)
{
    const char *turn = json_str(payload, "turn_id");
    return turn && json_flag(session->memo, "open") && json_is(session->memo, "turn", turn);
}

/*
 * No hook announces a turn that Codex starts itself, or one that fails while compacting, so its first effect
 * does. Its task_started would be too early: a resume from there would lack the prompt.
 */
static bool enter_turn(struct session *session, json_object *payload)
{
    const char *turn = json_str(payload, "turn_id");
    if (turn && json_is(session->memo, "started", turn))
        begin_turn(session, turn, NULL);
    return in_turn(session, payload);
}

/* What a tool works on: its command, the files of its patch, or else all its arguments. */
static char *call_subject(json_object *payload)
{
    json_object *input = json_get(payload, "tool_input");
    const char *command = json_str(input, "command");
    if (!command)
        return g_strdup(input ? json_text(input) : "");
    if (!json_is(payload, "tool_name", "apply_patch"))
        return g_strdup(command);

    g_autoptr(GRegex) header =
        g_regex_new("^\\*\\*\\* (?:\\w+ File|Move to): (.*)", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GString *files = g_string_new(NULL);
    for (g_regex_match(header, command, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *file = g_match_info_fetch(match, 1);
        g_string_append_printf(files, "%s%s", files->len ? ", " : "", file);
    }
    return g_string_free(files, false);
}

static void follow_session(struct session *session, json_object *record, json_object *payload)
{
    const char *id = json_str(payload, "session_id");
    /* A person has switched to a conversation whose past is not to be read as news. */
    if (g_strcmp0(id, session->session_id) != 0 && !json_is(payload, "source", "startup"))
        json_set_int(session->memo, "since", json_int(record, "time"));
    REPORT(session, REPORT_SESSION, .id = id, .path = json_str(payload, "transcript_path"));
}

void codex_on_hook(struct session *session, json_object *record)
{
    json_object *payload = json_get(record, "payload");
    const char *event = json_str(payload, "hook_event_name"), *tool = json_str(payload, "tool_name");
    if (!event)
        return;
    g_autofree char *subject = call_subject(payload);
    g_autofree char *call = g_strdup_printf("%s: %s", tool ? tool : "tool", subject);

    if (g_str_equal(event, "PermissionRequest")) {
        REPORT(session, REPORT_BLOCKED, .name = "permission", .text = call, .id = json_str(record, "request"),
               .hidden = true);
    } else if (json_get(payload, "agent_id") || !json_str(payload, "transcript_path")) {
        /* Of Codex's own subagents, and of side conversations that it does not save, only requests concern
         * us. */
        return;
    } else if (g_str_equal(event, "SessionStart")) {
        follow_session(session, record, payload);
    } else if (g_str_equal(event, "UserPromptSubmit")) {
        follow_session(session, record, payload);
        begin_turn(session, json_str(payload, "turn_id"), json_str(payload, "prompt"));
        REPORT(session, REPORT_USAGE, .name = json_str(payload, "model"));
    } else if (g_str_equal(event, "PreToolUse") && tool && enter_turn(session, payload)) {
        REPORT(session, REPORT_ENTRY, .name = "tool", .text = call);
        REPORT(session, REPORT_TOOL, .name = tool, .text = subject);
    } else if (g_str_equal(event, "PostToolUse") && in_turn(session, payload)) {
        REPORT(session, REPORT_TOOL_DONE);
    }
}

static void log_message(struct session *session, json_object *payload)
{
    json_object *item = json_get(payload, "item");
    bool user = json_is(item, "type", "UserMessage");
    if (!user && !json_is(item, "type", "AgentMessage"))
        return;
    enter_turn(session, payload);
    g_autoptr(GString) text = g_string_new(NULL);
    JSON_EACH (part, json_get(item, "content"))
        if (json_str(part, "text"))
            g_string_append(text, json_str(part, "text"));
    if (text->len)
        REPORT(session, REPORT_ENTRY, .name = user ? "user" : "assistant", .text = text->str);
}

static const char *failure_reason(json_object *error, const char *message)
{
    /* A word, or an object that is named by one and holds the HTTP status. */
    json_object *info = json_get(error, "codex_error_info");
    const char *kind = info ? json_text(info) : "";
    if (g_regex_match_simple("_limit_exceeded|budget_exceeded|:(402|429)\\b", kind, G_REGEX_RAW, 0))
        return "quota";
    if (g_regex_match_simple("unauthorized|:(401|403)\\b", kind, G_REGEX_RAW, 0) ||
        g_str_has_prefix(message, "Missing environment variable"))
        return "auth";
    return "model_error";
}

static void end_turn(struct session *session, json_object *payload)
{
    json_object *error = json_get(payload, "error");
    const char *answer = json_str(payload, "last_agent_message");
    json_set_bool(session->memo, "open", false);
    if (json_is(payload, "type", "turn_aborted")) {
        REPORT(session, REPORT_STOPPED);
    } else if (error) {
        const char *message = json_str(error, "message") ? json_str(error, "message") : json_text(error);
        REPORT(session, REPORT_ENTRY, .name = "error", .text = message);
        REPORT(session, REPORT_FAILED, .name = failure_reason(error, message), .text = message);
    } else if (!answer && !json_is(session->memo, "answered", json_str(payload, "turn_id"))) {
        REPORT(session, REPORT_FAILED, .name = "refused",
               .text = "Codex ended the turn without asking the model; one of its hooks may have blocked the "
                       "prompt");
    } else {
        REPORT(session, REPORT_DONE, .text = answer ? answer : "");
    }
}

static void count_response(struct session *session, json_object *payload)
{
    REPORT(session, REPORT_USAGE, .tokens = json_int(json_get(payload, "usage"), "total_tokens"));
    if (!in_turn(session, payload))
        return;
    bool calls = json_flag(session->memo, "calls");
    json_set_bool(session->memo, "calls", false);
    json_set_str(session->memo, "answered", json_str(payload, "turn_id"));
    REPORT(session, REPORT_TURN, .last = !calls);
}

static bool is_history(const struct session *session, json_object *line)
{
    int64_t time = instant_parse(json_str(line, "timestamp"));
    return time && time < json_int(session->memo, "since");
}

void codex_on_line(struct session *session, json_object *line)
{
    json_object *payload = json_get(line, "payload");
    if (is_history(session, line))
        return;
    if (json_is(line, "type", "token_usage_record")) {
        count_response(session, payload);
    } else if (json_is(payload, "type", "function_call") || json_is(payload, "type", "custom_tool_call")) {
        json_set_bool(session->memo, "calls", true);
    } else if (json_is(payload, "type", "task_started")) {
        /* A person's /compact and !command are turns too, but have no trigger. */
        if (json_str(json_get(payload, "turn_attribution"), "turn_trigger"))
            json_set_str(session->memo, "started", json_str(payload, "turn_id"));
        REPORT(session, REPORT_USAGE, .window = json_int(payload, "model_context_window"));
    } else if (json_is(payload, "type", "item_completed")) {
        log_message(session, payload);
    } else if (json_is(payload, "type", "task_complete") || json_is(payload, "type", "turn_aborted")) {
        if (enter_turn(session, payload))
            end_turn(session, payload);
    }
}

bool codex_answer(struct session *session, struct answer *answer, GError **error)
{
    bool allow = answer->verdict == ANSWER_ALLOW;
    if (!json_is(answer->request, "kind", "permission"))
        return fail(error, ERR_REFUSED, "this dialog of Codex takes keys; use --keys, or attach");
    if (!json_flag(answer->request, "hidden")) {
        /* A person has attached, so the dialog is on the screen. Its refusal also ends the turn. */
        if (answer->verdict == ANSWER_TEXT)
            return fail(error, ERR_REFUSED,
                        "the request is on Codex's screen now, and takes only allow or deny");
        if (!json_flag(answer->request, "shown"))
            return fail(error, ERR_REFUSED,
                        "the request is on its way to Codex's screen; answer it there, or try again");
        strokes_add(answer->strokes, STROKE_KEY, allow ? "y" : "Escape");
        return true;
    }
    const char *refusal = answer->verdict == ANSWER_TEXT ? answer->text : "The user did not allow this.";
    answer->reply = hook_permission_reply(allow ? NULL : refusal, NULL);
    return true;
}
