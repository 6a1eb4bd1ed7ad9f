/*
 * Gemini CLI rewinds its session to before a prompt that fails or is cancelled. The memo holds `first`, the
 * id of the oldest prompt that the session still has, and for the current prompt: saved               its id,
 * while the session has it response, counted   the id of the latest model response, which is written again as
 * its tools run, and whether it has been reported as a turn answer, error       that response's text, and the
 * provider's message if a request has failed since ended               AfterAgent has run, which another hook
 * may yet overrule request, asked_at   what Notification said of a dialog that may not be drawn yet, and when
 *   asking              a dialog has been reported
 *   idle_since          the title has said so since then
 */
#include "common/duration.h"
#include "common/schema.h"
#include "daemon/harness/gemini/gemini.h"

#include <string.h>

enum {
    REDRAW_MS = 100,
    SILENT_END_MS = 3000
};

static void forget(struct session *session, const char *const *keys)
{
    for (; *keys; keys++)
        json_object_object_del(session->memo, *keys);
}

#define FORGET(session, ...) forget(session, CHOICES(__VA_ARGS__))

/* The record of a response comes before it is known whether that calls a tool. */
static void count_turn(struct session *session, bool last)
{
    if (!json_str(session->memo, "response") || json_flag(session->memo, "counted"))
        return;
    json_set_bool(session->memo, "counted", true);
    REPORT(session, REPORT_TURN, .last = last);
}

static const char *failure_reason(const char *message)
{
    if (g_regex_match_simple("RESOURCE_EXHAUSTED|\\b429\\b|quota", message, G_REGEX_CASELESS | G_REGEX_RAW,
                             0))
        return "quota";
    if (g_regex_match_simple("UNAUTHENTICATED|PERMISSION_DENIED|\\b40[13]\\b|API.key", message, G_REGEX_RAW,
                             0))
        return "auth";
    return "model_error";
}

static void finish(struct session *session)
{
    g_autofree char *error = g_strdup(json_str(session->memo, "error"));
    g_autofree char *answer = g_strdup(json_str(session->memo, "answer"));
    bool ended = json_flag(session->memo, "ended");
    FORGET(session, "answer", "error", "ended");
    if (error)
        REPORT(session, REPORT_FAILED, .name = failure_reason(error), .text = error);
    else if (ended && answer)
        REPORT(session, REPORT_DONE, .text = answer);
    else
        REPORT(session, REPORT_FAILED, .name = "refused",
               .text = "Gemini CLI ended the turn without an answer; one of its hooks or limits may have "
                       "stopped it");
}

static const char *tool_subject(json_object *input)
{
    for (const char *const *key = CHOICES("command", "file_path", "pattern", "dir_path"); *key; key++)
        if (json_str(input, *key))
            return json_str(input, *key);
    return input ? json_text(input) : "";
}

static void start_tool(struct session *session, json_object *payload)
{
    const char *name = json_str(payload, "tool_name"),
               *subject = tool_subject(json_get(payload, "tool_input"));
    g_autofree char *call = g_strdup_printf("%s: %s", name ? name : "tool", subject);
    count_turn(session, false);
    FORGET(session, "answer");
    REPORT(session, REPORT_ENTRY, .name = "tool", .text = call);
    REPORT(session, REPORT_TOOL, .name = name, .text = subject);
}

static void note_request(struct session *session, json_object *record, json_object *payload)
{
    json_object *details = json_get(payload, "details");
    const char *subject =
        json_str(details, "command") ? json_str(details, "command") : json_str(details, "filePath");
    g_autofree char *text =
        subject ? g_strdup_printf("%s: %s", json_str(details, "type"), subject) : g_strdup("");
    REPORT(session, REPORT_UNBLOCKED);
    FORGET(session, "asking", "request");
    json_set_int(session->memo, "asked_at", json_int(record, "time"));
    if (!json_is(details, "type", "ask_user"))
        json_set_str(session->memo, "request", text);
}

/* After a resume the first hooks may name a file that is never written. */
static void follow_session(struct session *session, json_object *payload)
{
    const char *id = json_str(payload, "session_id");
    if (!id || g_strcmp0(id, session->session_id) == 0)
        return;
    json_set_str(session->memo, "first", json_is(payload, "source", "resume") ? "earlier" : NULL);
    REPORT(session, REPORT_SESSION, .id = id, .path = json_str(payload, "transcript_path"));
}

void gemini_on_hook(struct session *session, json_object *record)
{
    json_object *payload = json_get(record, "payload");
    if (json_is(payload, "hook_event_name", "SessionStart")) {
        follow_session(session, payload);
        REPORT(session, REPORT_READY);
    } else if (json_is(payload, "hook_event_name", "BeforeAgent")) {
        follow_session(session, payload);
        FORGET(session, "saved", "answer", "error", "ended", "request", "asking", "idle_since");
        json_set_bool(session->memo, "counted", true);
        REPORT(session, REPORT_ACCEPTED, .text = json_str(payload, "prompt"));
        REPORT(session, REPORT_ENTRY, .name = "user", .text = json_str(payload, "prompt"));
    } else if (!session->working) {
        return;
    } else if (json_is(payload, "hook_event_name", "BeforeTool")) {
        start_tool(session, payload);
    } else if (json_is(payload, "hook_event_name", "AfterTool")) {
        FORGET(session, "asking");
        REPORT(session, REPORT_TOOL_DONE);
    } else if (json_is(payload, "notification_type", "ToolPermission")) {
        note_request(session, record, payload);
    } else if (json_is(payload, "hook_event_name", "AfterAgent")) {
        count_turn(session, true);
        json_set_bool(session->memo, "ended", true);
    } else if (json_is(payload, "hook_event_name", "SessionEnd") && json_flag(session->memo, "ended")) {
        finish(session);
    }
}

static char *content_text(json_object *line)
{
    GString *text = g_string_new(json_str(line, "content"));
    JSON_EACH (part, json_get(line, "content"))
        if (json_str(part, "text") && !json_flag(part, "thought"))
            g_string_append(text, json_str(part, "text"));
    return g_string_free(text, false);
}

static void take_response(struct session *session, json_object *line)
{
    json_object *tokens = json_get(line, "tokens");
    const char *id = json_str(line, "id");
    /* One without a model is a placeholder, after a turn that was cut short. */
    if (!id || !json_str(line, "model"))
        return;
    REPORT(session, REPORT_USAGE, .name = json_str(line, "model"),
           .tokens = json_int(tokens, "input") + json_int(tokens, "output"));
    if (json_is(session->memo, "response", id))
        return;
    count_turn(session, false);
    g_autofree char *text = content_text(line);
    FORGET(session, "counted", "error");
    json_set_str(session->memo, "response", id);
    json_set_str(session->memo, "answer", text);
    if (*text)
        REPORT(session, REPORT_ENTRY, .name = "assistant", .text = text);
}

static void track_prompts(struct session *session, json_object *line)
{
    const char *rewound = json_str(line, "$rewindTo");
    for (const char *const *key = CHOICES("first", "saved"); *key; key++) {
        if (rewound && json_is(session->memo, *key, rewound))
            FORGET(session, *key);
        else if (session->working && json_is(line, "type", "user") && !json_str(session->memo, *key))
            json_set_str(session->memo, *key, json_str(line, "id"));
    }
}

bool gemini_lost_prompt(const struct session *session)
{
    return !json_str(session->memo, "saved");
}

void gemini_on_line(struct session *session, json_object *line)
{
    track_prompts(session, line);
    if (!session->working || json_is(line, "type", "user"))
        return;
    if (json_is(line, "type", "gemini")) {
        take_response(session, line);
        return;
    }
    g_autofree char *text = content_text(line);
    if (json_is(line, "type", "error")) {
        json_set_str(session->memo, "error", text);
        REPORT(session, REPORT_ENTRY, .name = "error", .text = text);
    } else if (json_is(line, "type", "info") && g_str_has_prefix(text, "Request cancelled")) {
        REPORT(session, REPORT_STOPPED);
    }
}

static void show_request(struct session *session, const struct screen *screen, enum screen_kind kind)
{
    const char *request = json_str(session->memo, "request");
    const char *frame = g_strrstr(screen->text, "╭");
    g_autofree char *shown = screen_compact(frame ? frame : screen->text);
    json_set_bool(session->memo, "asking", true);
    REPORT(session, REPORT_BLOCKED,
           .name = request                ? "permission"
                   : kind == SCREEN_LOGIN ? "login"
                                          : "dialog",
           .text = request && *request ? request : shown);
    FORGET(session, "request");
}

/* No hook tells of a dialog's end, nor of the dialogs about quota and loops. */
void gemini_on_screen(struct session *session, const struct screen *screen)
{
    enum screen_kind kind = gemini_read_screen(screen);
    bool asking = json_flag(session->memo, "asking");
    if (kind == SCREEN_DIALOG || kind == SCREEN_LOGIN) {
        FORGET(session, "idle_since");
        if (!asking && now_ms() >= json_int(session->memo, "asked_at") + REDRAW_MS)
            show_request(session, screen, kind);
        return;
    }
    if (asking) {
        FORGET(session, "asking");
        REPORT(session, REPORT_UNBLOCKED);
    }
    int64_t since = json_int(session->memo, "idle_since");
    if (!gemini_is_idle(screen))
        FORGET(session, "idle_since");
    else if (json_flag(session->memo, "ended") || (since && now_ms() > since + SILENT_END_MS))
        finish(session);
    else if (!since)
        json_set_int(session->memo, "idle_since", now_ms());
}

bool gemini_answer(struct session *session, struct answer *answer, GError **error)
{
    if (!json_is(answer->request, "kind", "permission"))
        return fail(error, ERR_REFUSED, "this dialog of Gemini CLI takes keys; use --keys, or attach");
    if (answer->verdict == ANSWER_TEXT)
        return fail(error, ERR_REFUSED, "Gemini CLI takes only allow or deny; deny, then send your text");
    /* By number, since a person may have moved the selection. */
    strokes_add(answer->strokes, STROKE_KEY, answer->verdict == ANSWER_ALLOW ? "1" : "Escape");
    return true;
}
