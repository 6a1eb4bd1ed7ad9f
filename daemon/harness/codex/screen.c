#include "daemon/harness/codex/codex.h"

#include "daemon/harness/reading.h"

#include <string.h>

static const char *last_row(char **rows)
{
    for (size_t i = g_strv_length(rows); i-- > 0;)
        if (rows[i][strspn(rows[i], " ")])
            return rows[i];
    return "";
}

/* The first row of the input box that holds the cursor, or -1. The box's further rows are indented. */
static int input_row(char **rows, const struct screen *screen)
{
    if (screen->cursor_x < 2 || screen->cursor_y >= (int)g_strv_length(rows))
        return -1;
    int row = screen->cursor_y;
    while (row >= 0 && (!*rows[row] || *rows[row] == ' '))
        row--;
    return row >= 0 && rows_match("^(›|»|!)( |$)", rows[row]) ? row : -1;
}

enum screen_kind codex_read_screen(const struct screen *screen)
{
    g_auto(GStrv) rows = g_strsplit(screen->text, "\n", -1), styled = g_strsplit(screen->styled, "\n", -1);
    int row = input_row(rows, screen);
    /*
     * A menu marks its choice with the same sign as the box, but draws the sign and the choice in one style.
     */
    bool box = row >= 0 && row < (int)g_strv_length(styled) && rows_match("(›|»|!)(\\e|$)", styled[row]);

    /* A prompt that was submitted just after a resume is held for a moment. */
    if (rows_match("^ *Waiting for startup ", last_row(rows)))
        return SCREEN_BUSY;
    if (!box) {
        if (rows_match("^> \\d\\. Sign in |Choose how you want to use Codex", screen->text))
            return SCREEN_LOGIN;
        return rows_match("(?i)\\b(enter|esc)\\b", last_row(rows)) ? SCREEN_DIALOG : SCREEN_UNKNOWN;
    }
    if (!rows_match("(›|»)(\\e\\[[0-9;]*m| )*\\e\\[(0;)?2m", styled[row]))
        return SCREEN_DRAFT;
    /* The box and its dim placeholder are drawn before the start-up dialogs; the title is set after them. */
    if (g_str_equal(screen->title, "Ready"))
        return SCREEN_INPUT;
    return rows_match("^(Working|Thinking|Waiting|Starting)$", screen->title) ? SCREEN_BUSY : SCREEN_UNKNOWN;
}

void codex_compose(struct session *session, const char *text, GArray *strokes)
{
    /* A space keeps a first ! or / from being a command, and Enter from completing a last @file or $skill. */
    const char *first = text + strspn(text, " \t\n"), *last = text + strlen(text);
    while (last > text && !g_ascii_isspace(last[-1]))
        last--;
    /* Pasted apart, since Codex would not trim it from the start of a long paste. */
    if (*first == '!' || *first == '/')
        strokes_add(strokes, STROKE_PASTE, " ");
    g_autofree char *padded = g_strconcat(text, strpbrk(last, "@$/") ? " " : "", NULL);
    strokes_add(strokes, STROKE_PASTE, padded);
}
