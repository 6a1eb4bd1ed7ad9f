#include "daemon/tmux/terminal.h"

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
