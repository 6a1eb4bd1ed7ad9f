/*
 * The input box: finding it on the screen, and putting a prompt in it.
 *
 *   ─────────────────
 *   ❯ a draft, whose
 *     further rows are indented
 *   ─────────────────
 *     a footer
 */
#include "common/file.h"
#include "daemon/harness/claude/phases.h"

#include <string.h>

#define RULE "──"
#define PROMPT_SIGN "❯\u00a0"

enum {
    TEXT_COLUMN = 2,
    LONGEST_PASTE = 500
};

static bool contains_any(const char *text, const char *const *parts)
{
    for (; *parts; parts++)
        if (strcasestr(text, *parts))
            return true;
    return false;
}

static bool is_continuation(const char *row)
{
    return !*row || g_str_has_prefix(row, "  ");
}

static bool is_placeholder(const struct screen *screen, const char *text)
{
    /* Nothing is dim under NO_COLOR. */
    if (g_str_has_prefix(text, "Try \"") || g_str_has_prefix(text, "Once fixed, "))
        return true;
    g_auto(GStrv) rows = g_strsplit(screen->styled ? screen->styled : "", "\n", -1);
    const char *styled =
        screen->cursor_y < (int)g_strv_length(rows) ? strstr(rows[screen->cursor_y], "\u00a0") : NULL;
    return styled && contains_any(styled, (const char *const[]){"\033[2m", "\033[0;2m", NULL});
}

/* The box is only believed around the cursor, since the conversation above it can show anything. */
static enum screen_kind read_box(const struct screen *screen, char **rows, int count)
{
    int first = screen->cursor_y, end = first + 1;
    if (first < 0 || first >= count)
        return SCREEN_UNKNOWN;
    while (end < count && is_continuation(rows[end]))
        end++;
    if (end == count || !g_str_has_prefix(rows[end], RULE))
        return SCREEN_UNKNOWN;
    while (first > 0 && is_continuation(rows[first]))
        first--;

    /* The start of a long draft is out of sight. */
    if (is_continuation(rows[first]) || (g_str_has_prefix(rows[first], RULE) && strstr(rows[first], "↑")))
        return SCREEN_DRAFT;
    if (first == 0 || !g_str_has_prefix(rows[first - 1], RULE))
        return SCREEN_UNKNOWN;
    if (*rows[first] == '!')
        return SCREEN_DRAFT;
    if (!g_str_has_prefix(rows[first], PROMPT_SIGN))
        return SCREEN_UNKNOWN;
    const char *text = rows[first] + strlen(PROMPT_SIGN);
    if (end > first + 1 || screen->cursor_x != TEXT_COLUMN || (*text && !is_placeholder(screen, text)))
        return SCREEN_DRAFT;
    return SCREEN_INPUT;
}

enum screen_kind claude_read_screen(const struct screen *screen)
{
    g_auto(GStrv) rows = g_strsplit(screen->text, "\n", -1);
    int count = (int)g_strv_length(rows);
    enum screen_kind box = read_box(screen, rows, count);
    if (box == SCREEN_DRAFT)
        return box;

    /* A dialog's keys, and the sign of work in progress, are named below the cursor. */
    g_autofree char *below = g_strjoinv("\n", rows + CLAMP(screen->cursor_y, 0, count));
    if (box == SCREEN_INPUT)
        return strstr(below, "esc to interrupt") ? SCREEN_BUSY : box;
    if (contains_any(screen->text, CHOICES("Select login method:", "Paste code here if prompted")))
        return SCREEN_LOGIN;
    bool dialog =
        contains_any(below, CHOICES("esc to cancel", "enter to confirm", "enter to continue", "❯ 1. "));
    return dialog ? SCREEN_DIALOG : SCREEN_UNKNOWN;
}

char *claude_escape(const char *text)
{
    /* A word that goes on like a path is no command. Neither spaces nor invisible characters protect one. */
    bool command = g_regex_match_simple("^\\s*(/[^\\s/]*+(?!/)|(exit|quit|:w?q!?)\\s*$)", text,
                                        G_REGEX_DOLLAR_ENDONLY, 0);
    return g_strconcat(command ? "\\" : "", text, NULL);
}

/*
 * A long paste is wrapped in tags, tabs become spaces, accents are composed, "!" and "?" switch modes, and
 * images are attached.
 */
static bool survives_paste(const char *text)
{
    return strlen(text) <= LONGEST_PASTE && g_str_is_ascii(text) &&
           !g_regex_match_simple("^[!?&#]|[\\t\\n]|\\.(png|jpe?g|gif|webp)", text, G_REGEX_CASELESS, 0);
}

void claude_compose(struct session *session, const char *text, GArray *strokes)
{
    /* The space is trimmed again, and keeps Enter from completing a file name or following a backslash. */
    g_autofree char *escaped = claude_escape(text);
    g_autofree char *input = g_strconcat(escaped, " ", NULL);
    if (survives_paste(input)) {
        strokes_add(strokes, STROKE_PASTE, input);
        return;
    }
    /* If this fails, as on a full disk, nothing is typed and the delivery's deadline reports that. */
    g_autofree char *staged = g_build_filename(session->dir, CLAUDE_STAGED_FILE, NULL);
    if (file_write(staged, input, -1, NULL))
        strokes_add(strokes, STROKE_KEY, "C-g");
}
