#include "daemon/tmux/terminal.h"

#include <string.h>

static void stroke_clear(void *stroke)
{
    g_free(((struct stroke *)stroke)->text);
}

GArray *strokes_new(void)
{
    GArray *strokes = g_array_new(FALSE, FALSE, sizeof(struct stroke));
    g_array_set_clear_func(strokes, stroke_clear);
    return strokes;
}

void strokes_add(GArray *strokes, enum stroke_kind kind, const char *text)
{
    struct stroke stroke = {kind, g_strdup(text)};
    g_array_append_val(strokes, stroke);
}

void strokes_add_keys(GArray *strokes, const char *const *keys)
{
    for (; *keys; keys++)
        strokes_add(strokes, STROKE_KEY, *keys);
}

char *strokes_safe_text(const char *text)
{
    GString *safe = g_string_sized_new(strlen(text));
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c == '\r' && at[1] != '\n')
            g_string_append_c(safe, '\n');
        else if (c == '\033')
            g_string_append(safe, "␛");
        else if (c == '\n' || c == '\t' || !g_unichar_iscntrl(c))
            g_string_append_unichar(safe, c);
    }
    return g_string_free(safe, FALSE);
}

char *screen_compact(const char *text)
{
    GString *compact = g_string_new(NULL);
    g_auto(GStrv) rows = g_strsplit(text, "\n", -1);
    for (char **row = rows; *row; row++)
        if (*g_strchomp(*row))
            g_string_append_printf(compact, "%s%s", compact->len ? "\n" : "", *row);
    return g_string_free(compact, FALSE);
}
