#include "ctl/top/draw.h"

#include "common/schema.h"
#include "ctl/render/format.h"
#include "ctl/top/keys.h"

#include <string.h>

static const char *caption(const struct preview *preview, const struct item *item)
{
    static const char *const captions[] = {
        [VIEW_SCREEN] = "screen", [VIEW_OUTPUT] = "output", [VIEW_CONVERSATION] = "conversation",
        [VIEW_DIFF] = "changes",  [VIEW_HELP] = NULL,
    };
    if (preview->view == VIEW_REQUEST)
        return json_is(json_get(item->record, "request"), "kind", "permission") ? "asks for permission"
                                                                                : "has a question";
    if (preview->view == VIEW_ANSWER && g_str_equal(item->state, "done"))
        return "answer";
    return captions[preview->view] ? captions[preview->view] : item->state;
}

static void draw_title(struct pen pen, const struct top *top, const struct item *item, const char *position)
{
    struct pen rule = pen, right = pen;
    pen_fill(&rule, STYLE_DIM, "─");
    pen.end -= (int)format_width(position) + 1;
    right.x = MAX(pen.end, pen.x);
    pen_write(&right, STYLE_DIM, position);
    pen_write(&pen, STYLE_DIM, "─ ");
    if (!item) {
        pen_write(&pen, STYLE_BOLD, "Keys ");
        return;
    }
    draw_sigil(&pen, top, item);
    g_autofree char *name = format_fit(item_name(item), 32);
    pen_print(&pen, STYLE_BOLD, " %s ", name);
    pen_print(&pen, top->preview.view == VIEW_REQUEST ? STYLE_YELLOW : STYLE_PLAIN, "%s ",
              caption(&top->preview, item));
    for (const char *const *key = CHOICES("id", "harness", "role", "model", "group", "changes"); *key;
         key++) {
        struct word id = format_id(item->id);
        const char *detail = g_str_equal(*key, "id") ? id.text : json_str(item->record, *key);
        if (detail && pen.x + (int)format_width(detail) + 3 <= pen.end)
            pen_print(&pen, STYLE_DIM, "· %s ", detail);
    }
}

static enum style diff_style(const char *line)
{
    if (g_str_has_prefix(line, "diff --git ") || g_str_has_prefix(line, "+++ ") ||
        g_str_has_prefix(line, "--- "))
        return STYLE_BOLD;
    return *line == '+' ? STYLE_GREEN : *line == '-' ? STYLE_RED : *line == '@' ? STYLE_CYAN : STYLE_PLAIN;
}

static GPtrArray *help_lines(void)
{
    static const char format[] = "%-8s%s";
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(lines,
                    g_strdup_printf(format, "j k", "Move down and up; so do the arrows, PgDn and PgUp"));
    g_ptr_array_add(lines, g_strdup_printf(format, "g G", "Go to the start or the end"));
    for (const struct binding *binding = bindings; binding->key; binding++)
        g_ptr_array_add(lines, g_strdup_printf(format, binding->name, binding->summary));
    return lines;
}

static void draw_text(struct pen pen, enum view view, const char *line)
{
    if (view == VIEW_HELP) {
        pen_print(&pen, STYLE_CYAN, "%.8s", line);
        line += 8;
    }
    pen_write(&pen, view == VIEW_DIFF ? diff_style(line) : STYLE_PLAIN, line);
}

void draw_preview(struct top *top, struct area area)
{
    struct preview *preview = &top->preview;
    struct area body = {area.y + 1, area.x + 1, MAX(area.height - 1, 0), MAX(area.width - 2, 1)};
    bool is_help = preview->view == VIEW_HELP;
    g_autoptr(GPtrArray) lines = is_help ? help_lines() : g_ptr_array_ref(preview_lines(preview, body.width));
    preview->page_lines = body.height;
    int hidden = MAX((int)lines->len - body.height, 0);
    preview->scroll = MIN(preview->scroll, hidden);
    if (!area.height)
        return;

    int first = preview_is_tail(preview) ? hidden - preview->scroll : preview->scroll;
    bool tells = hidden && (preview->zoomed || !preview_is_tail(preview));
    g_autofree char *position =
        tells ? g_strdup_printf(" %d-%d/%u ", first + 1, first + body.height, lines->len) : g_strdup("");
    draw_title(draw_line(area, 0), top, is_help ? NULL : model_selected(&top->model), position);
    for (int line = 0; line < body.height && first + line < (int)lines->len; line++)
        draw_text(draw_line(body, line), preview->view, lines->pdata[first + line]);
    struct pen pen = draw_line(body, 0);
    if (preview->text && !lines->len)
        pen_write(&pen, STYLE_DIM, preview->view == VIEW_DIFF ? "No changes." : "Nothing to show.");
}
