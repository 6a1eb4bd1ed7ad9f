#include "daemon/harness/cmd/cmd.h"

#include "daemon/harness/reading.h"

#include <string.h>

#define RULE "────────"

enum screen_kind cmd_read_screen(const struct screen *screen)
{
    /* The input box has a rule above and below it, and a dialog takes its place. */
    bool empty = rows_match("─\\n\\s*(❯|>) +Ask your question\\.\\.\\. *$", screen->text);
    if (empty || rows_match("─\\n\\s*(❯|>) (?! *\\d\\. ).*(\\n.+)*?\\n *" RULE, screen->text)) {
        if (rows_match("esc to interrupt •", screen->text))
            return SCREEN_BUSY;
        return empty ? SCREEN_INPUT : SCREEN_DRAFT;
    }
    if (rows_match("Sign in to Command Code|paste API key here", screen->text))
        return SCREEN_LOGIN;
    return rows_match("^\\W*❯ +\\d\\. |Enter to select", screen->text) ? SCREEN_DIALOG : SCREEN_UNKNOWN;
}

/* The rows after the last rule above `choices`. */
static char *dialog_text(const char *text, const char *choices)
{
    const char *rule = g_strrstr_len(text, choices - text, RULE);
    const char *start = rule ? rule + strcspn(rule, "\n") : text;
    g_autofree char *rows = g_strndup(start, (size_t)MAX(choices - start, 0));
    g_auto(GStrv) pieces = g_strsplit(rows, "❯", -1);
    g_autofree char *still = g_strjoinv(" ", pieces);
    return g_strchomp(screen_compact(still));
}

void cmd_on_screen(struct session *session, const struct screen *screen)
{
    enum screen_kind kind = cmd_read_screen(screen);
    const char *choices =
        strstr(screen->text, "No, tell Command Code what") ? g_strrstr(screen->text, "1. Yes") : NULL;
    if (kind == SCREEN_DIALOG || kind == SCREEN_LOGIN) {
        g_autofree char *text = choices ? dialog_text(screen->text, choices) : screen_compact(screen->text);
        if (json_is(session->memo, "dialog", text))
            return;
        json_set_str(session->memo, "dialog", text);
        REPORT(session, REPORT_BLOCKED, .name = choices ? "permission" : "dialog", .text = text);
    } else if (kind != SCREEN_UNKNOWN && json_str(session->memo, "dialog")) {
        FORGET(session, "dialog");
        REPORT(session, REPORT_UNBLOCKED);
    }
}

/* The same command may be asked about twice with no other screen seen in between. */
void cmd_on_tool_queued(struct session *session, json_object *record)
{
    if (json_str(session->memo, "dialog"))
        REPORT(session, REPORT_UNBLOCKED);
    FORGET(session, "dialog");
}

bool cmd_answer(struct session *session, struct answer *answer, GError **error)
{
    if (!json_is(answer->request, "kind", "permission"))
        return fail(error, ERR_REFUSED, "this dialog takes keys: use answer --keys, or attach");
    if (answer->verdict == ANSWER_TEXT)
        return fail(error, ERR_REFUSED,
                    "Command Code takes no reason with a denial: answer deny, then send it");
    strokes_add(answer->strokes, STROKE_KEY, answer->verdict == ANSWER_ALLOW ? "1" : "Escape");
    return true;
}
