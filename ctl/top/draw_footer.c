/* The last lines: a question, a notice, or the keys that apply. */
#include "ctl/top/draw.h"

#include "ctl/render/format.h"
#include "ctl/top/keys.h"

#include <string.h>

/* `hint` is a key, a space and what it does. */
static void draw_hint(struct pen *pen, const char *hint)
{
    int key = (int)strcspn(hint, " ");
    if (pen->x + (int)strlen(hint) + 2 > pen->end)
        pen->end = pen->x;
    pen_print(pen, STYLE_CYAN, " %.*s", key, hint);
    pen_print(pen, STYLE_DIM, "%s ", hint + key);
}

static void draw_hints(struct pen pen, const char *hints)
{
    g_auto(GStrv) each = g_strsplit(hints, "|", -1);
    for (char **hint = each; *hint; hint++)
        draw_hint(&pen, *hint);
}

static void draw_bindings(struct top *top, struct pen pen)
{
    const char *last = top->preview.zoomed ? "? help|q back" : "? help|q quit";
    struct pen right = pen;
    right.x = pen.end = MAX(pen.end - (int)strlen(last) - 3, pen.x);
    draw_hints(right, last);
    if (top->preview.zoomed)
        draw_hint(&pen, "j/k scroll");
    struct item *item = model_selected(&top->model);
    for (const struct binding *binding = bindings; binding->key && top->preview.view != VIEW_HELP;
         binding++) {
        if (!binding->hint || (binding->applies && !(item && binding->applies(item))))
            continue;
        g_autofree char *hint = g_strjoin(" ", binding->name, binding->hint, NULL);
        draw_hint(&pen, hint);
    }
}

/* On one line, with a sign for each newline. */
static char *shown_text(const char *text, size_t length)
{
    GString *shown = g_string_new_len(text, (gssize)length);
    g_string_replace(shown, "\n", "↵", 0);
    return g_string_free(shown, FALSE);
}

/* The text scrolls sideways to keep the cursor in view, and the terminal's cursor is left there. */
static void draw_input(struct pen pen, const struct prompt *prompt)
{
    const char *text = prompt->text->str, *cursor = text + prompt->cursor, *start = cursor, *end = cursor;
    int room = pen.end - pen.x - 2;
    for (int count = 0; count < room && start > text; count++)
        start = g_utf8_prev_char(start);
    for (int count = 0; count <= room + 2 && *end; count++)
        end = g_utf8_next_char(end);
    g_autofree char *before = shown_text(start, (size_t)(cursor - start));
    g_autofree char *after = shown_text(cursor, (size_t)(end - cursor));
    const char *visible = before;
    while (*visible && (int)format_width(visible) > room)
        visible = g_utf8_next_char(visible);
    pen_write(&pen, STYLE_PLAIN, visible);
    int x = pen.x;
    pen_write(&pen, STYLE_PLAIN, after);
    move(pen.y, x);
}

static GPtrArray *notice_lines(const struct top *top, int width)
{
    return layout_lines(top->notice ? top->notice : "", MAX(width - 2, 1));
}

int draw_footer_lines(const struct top *top, int width)
{
    g_autoptr(GPtrArray) lines = notice_lines(top, width);
    return (int)lines->len + (top->prompt.question ? 2 : 1);
}

void draw_footer(struct top *top, struct area area)
{
    const struct prompt *prompt = &top->prompt;
    g_autoptr(GPtrArray) lines = notice_lines(top, area.width);
    int last = area.height - 1, asking = MAX(last - 1, 0);
    for (int line = 0; line < MIN((int)lines->len, prompt->question ? asking : last); line++) {
        struct pen pen = draw_line(area, line);
        pen_print(&pen, top->notice_style, " %s", (char *)lines->pdata[line]);
    }
    if (!prompt->question) {
        draw_bindings(top, draw_line(area, last));
        return;
    }
    if (last)
        draw_hints(draw_line(area, last), prompt->question->hint);
    struct pen pen = draw_line(area, asking);
    g_autofree char *label =
        format_fit(prompt->label, (size_t)(area.width / (prompt_takes_text(prompt) ? 2 : 1)));
    pen_print(&pen, STYLE_BOLD, " %s ", label);
    if (prompt_takes_text(prompt))
        draw_input(pen, prompt);
}
