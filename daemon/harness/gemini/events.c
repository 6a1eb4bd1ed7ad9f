/*
 * Gemini CLI rewinds its session to before a prompt that fails or is cancelled. The memo holds:
 *
 * - `first` and `saved`: the ids of the oldest prompt and of the current one, while the session has them
 * - `started` and `loading`: SessionStart has run; a resumed session is still being read
 * - `response`: the id of the latest, which is written again as its tools run; `counted` once it is a turn
 * - `answer`: that response's text; `error`: the provider's message, if a request has failed since
 * - `ended`: AfterAgent has run, which another hook may yet overrule
 * - `request` and `asked_at`: what Notification said of a dialog that may not be drawn yet, and when
 * - `asking`: a dialog has been reported
 * - `idle_since`: the screen has shown no work since then
 */
#include "common/duration.h"
#include "common/schema.h"
#include "daemon/harness/gemini/gemini.h"
#include "daemon/harness/reading.h"

#include <string.h>

enum {
    REDRAW_MS = 100,
    DRAFT_END_MS = 1000,
    SILENT_END_MS = 3000,
    STALE_TITLE_MS = 60000, /* the time limit of a hook */
};

/* The record of a response comes before it is known whether that calls a tool. */
static void count_turn(struct session *session, bool last)
{
    if (!json_str(session->memo, "response") || json_flag(session->memo, "counted"))
        return;
    json_set_bool(session->memo, "counted", true);
    REPORT(session, REPORT_TURN, .last = last);
}

static void finish(struct session *session)
{
    g_autofree char *error = g_strdup(json_str(session->memo, "error"));
    g_autofree char *answer = g_strdup(json_str(session->memo, "answer"));
    bool ended = json_flag(session->memo, "ended");
    FORGET(session, "answer", "error", "ended");
    if (error)
        REPORT(session, REPORT_FAILED, .name = model_failure_reason(0, error), .text = error);
    else if (ended && answer)
        REPORT(session, REPORT_DONE, .text = answer);
    else
        REPORT(session, REPORT_FAILED, .name = "refused",
               .text = "Gemini CLI ended the turn without an answer; one of its hooks or limits may have "
                       "stopped it");
}

static void start_tool(struct session *session, json_object *payload)
{
    json_object *input = json_get(payload, "tool_input");
    const char *name = json_str(payload, "tool_name"), *subject = tool_subject(input)
                                                                      ?: input ? json_text(input)
                                                                               : "";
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

/* The input box comes before a resumed session has loaded, and is then taken away with what was pasted. */
static void check_ready(struct session *session)
{
    if (json_flag(session->memo, "started") && !json_flag(session->memo, "loading"))
        REPORT(session, REPORT_READY);
}

void gemini_on_hook(struct session *session, json_object *record)
{
    json_object *payload = json_get(record, "payload");
    if (json_is(payload, "hook_event_name", "SessionStart")) {
        follow_session(session, payload);
        json_set_bool(session->memo, "started", true);
        check_ready(session);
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
        FORGET(session, "idle_since");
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
    FORGET(session, "counted", "error", "request");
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
    if (json_str(json_get(line, "$set"), "sessionId") && json_flag(session->memo, "loading")) {
        FORGET(session, "loading");
        check_ready(session);
    }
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
}

/* For how long a screen that shows no work has to stay so. A draft may be our prompt, on a frame that is
 * late. */
static int64_t proof_of_end(struct session *session, const struct screen *screen, enum screen_kind kind)
{
    bool ended = json_flag(session->memo, "ended");
    if (!g_str_has_prefix(screen->title, "◇"))
        return ended ? STALE_TITLE_MS : DAY;
    return !ended ? SILENT_END_MS : kind == SCREEN_DRAFT ? DRAFT_END_MS : 0;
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
    if (asking && kind != SCREEN_UNKNOWN) {
        FORGET(session, "asking", "request");
        REPORT(session, REPORT_UNBLOCKED);
    }
    if (kind != SCREEN_INPUT && kind != SCREEN_DRAFT) {
        FORGET(session, "idle_since");
        return;
    }
    if (!json_int(session->memo, "idle_since"))
        json_set_int(session->memo, "idle_since", now_ms());
    if (now_ms() >= json_int(session->memo, "idle_since") + proof_of_end(session, screen, kind))
        finish(session);
}

bool gemini_answer(struct session *session, struct answer *answer, GError **error)
{
    if (!json_is(answer->request, "kind", "permission"))
        return fail(error, ERR_REFUSED, "this dialog of Gemini CLI takes keys; use --keys, or attach");
    if (answer->verdict == ANSWER_TEXT)
        return fail(error, ERR_REFUSED, "Gemini CLI takes only allow or deny; deny, then send your text");
    FORGET(session, "request");
    /* By number, since a person may have moved the selection. */
    strokes_add(answer->strokes, STROKE_KEY, answer->verdict == ANSWER_ALLOW ? "1" : "Escape");
    return true;
}
