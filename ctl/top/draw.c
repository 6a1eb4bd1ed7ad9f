#include "ctl/top/draw.h"

#include "ctl/render/format.h"

struct pen draw_line(struct area area, int line)
{
    return (struct pen){area.y + line, area.x, line < area.height ? area.x + area.width : area.x};
}

void draw_sigil(struct pen *pen, const struct top *top, const struct item *item)
{
    JSON_EACH (harness, top->harnesses) {
        if (!item->is_job && json_is(harness, "id", json_str(item->record, "harness")) &&
            json_str(harness, "sigil")) {
            pen_write_rgb(pen, json_str(harness, "color"), json_str(harness, "sigil"));
            return;
        }
    }
    pen_write(pen, STYLE_DIM, item->is_job ? "»" : "◇");
}

static void draw_header(struct top *top)
{
    struct pen pen = {0, 1, COLS};
    pen_write(&pen, STYLE_BOLD, "subagentd");
    if (!top->link.client.connected) {
        pen_write(&pen, STYLE_RED, "  The daemon has gone. Waiting for it; S starts it.");
        return;
    }
    if (*top->model.filter)
        pen_print(&pen, STYLE_YELLOW, "  /%s", top->model.filter);
    for (const struct state *state = states; state->name; state++) {
        int count = model_count(&top->model, state->name);
        g_autofree char *part = g_strdup_printf("  %d %s", count, state->name);
        if (count && pen.x + (int)format_width(part) > pen.end)
            break;
        if (count)
            pen_write(&pen, state->style, part);
    }
}

void draw(struct top *top)
{
    model_arrange(&top->model);
    struct layout layout = layout_screen(LINES, COLS, (int)top->model.rows->len + top->model.headings,
                                         draw_footer_lines(top, COLS), top->preview.zoomed);
    erase();
    draw_header(top);
    if (layout.list.height)
        draw_list(top, layout.list);
    draw_preview(top, layout.preview);
    for (int line = 0; layout.preview.x && line < layout.preview.height; line++)
        pen_write(&(struct pen){layout.preview.y + line, layout.preview.x - 1, COLS}, STYLE_DIM,
                  line ? "│" : "╭");
    draw_footer(top, layout.footer);
    curs_set(prompt_takes_text(&top->prompt));
    refresh();
}
