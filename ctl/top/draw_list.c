#include "ctl/top/draw.h"

#include "common/duration.h"
#include "common/schema.h"
#include "ctl/render/format.h"

#include <inttypes.h>
#include <string.h>

enum {
    NAME_MOST = 28,
    ROLE_MOST = 12,
    FIGURE_WIDTH = 4, /* "100%" or "999k" */
    ROOMY = 110,
    MARGINS = 2, /* for the selection's mark and the scroll bar */
};

static const char *const titles[CELLS] = {
    [CELL_SIGIL] = "",          [CELL_NAME] = "NAME",   [CELL_ID] = "ID",       [CELL_ROLE] = "ROLE",
    [CELL_STATE] = "STATE",     [CELL_DOING] = "DOING", [CELL_TURNS] = "TURNS", [CELL_CONTEXT] = "CONTEXT",
    [CELL_CHANGES] = "CHANGES", [CELL_AGE] = "AGE",
};

/* The lines of "3 files +10 -2", or else all of it. */
static const char *short_changes(const struct item *item)
{
    const char *changes = json_str(item->record, "changes"), *lines = changes ? strchr(changes, '+') : NULL;
    return lines ? lines : changes;
}

static void widen(int *width, const char *text, int most)
{
    *width = MAX(*width, MIN(text ? (int)format_width(text) : 0, most));
}

/* From all rows, so that scrolling moves no column. One that no row has anything for is left out. */
static void measure(const struct model *model, int width, int widths[CELLS])
{
    bool roomy = width >= ROOMY;
    int wanted[CELLS] = {[CELL_SIGIL] = 1, [CELL_NAME] = 4, [CELL_ID] = 8, [CELL_STATE] = 8, [CELL_AGE] = 3};
    for (guint i = 0; i < model->rows->len; i++) {
        const struct item *item = g_array_index(model->rows, struct row, i).item;
        if (!item)
            continue;
        widen(&wanted[CELL_NAME], item_name(item), NAME_MOST);
        widen(&wanted[CELL_ROLE], json_str(item->record, "role"), ROLE_MOST);
        if (json_int(item->record, "turns"))
            wanted[CELL_TURNS] = 5;
        if (json_int(item->record, "context_tokens"))
            wanted[CELL_CONTEXT] = (roomy ? 10 : 5) + FIGURE_WIDTH;
        if (short_changes(item)) {
            widen(&wanted[CELL_CHANGES], titles[CELL_CHANGES], 13);
            widen(&wanted[CELL_CHANGES], short_changes(item), 13);
        }
    }
    for (int cell = CELL_NAME; roomy && cell < CELL_AGE; cell++)
        wanted[cell] += wanted[cell] > 0;
    layout_columns(width, wanted);
    memcpy(widths, wanted, sizeof wanted);
}

static void draw_doing(struct pen *pen, const struct item *item)
{
    json_object *record = item->record;
    const char *reason = json_str(record, "reason"), *message = json_str(record, "message");
    const char *asked = json_str(json_get(record, "request"), "text");
    if (item->is_job) {
        if (json_int(record, "exit_code"))
            pen_print(pen, STYLE_RED, "exit %" PRId64 " ", json_int(record, "exit_code"));
        pen_print(pen, STYLE_DIM, "%s ", json_str(record, "host"));
        pen_write(pen, STYLE_PLAIN, json_str(record, "name") ? json_str(record, "command") : NULL);
    } else if (asked && *asked && !g_strv_contains(CHOICES("dialog", "login"), reason ? reason : "")) {
        pen_write(pen, STYLE_YELLOW, asked);
    } else {
        pen_write(pen,
                  reason && g_str_equal(item->state, "working") ? STYLE_YELLOW
                  : reason                                      ? state_find(item->state)->style
                                                                : STYLE_PLAIN,
                  format_doing(item->state, reason, json_str(record, "tool")));
        if (message && !item_in_progress(item) && pen->end - pen->x > 8)
            pen_print(pen, STYLE_DIM, " %s", message);
    }
    if (json_int(record, "prompts_queued") && pen->end - pen->x > 3)
        pen_print(pen, STYLE_DIM, " +%" PRId64 " queued", json_int(record, "prompts_queued"));
}

/* Without the window's size there is no bar, only the count. */
static void draw_context(struct pen *pen, const struct item *item, int cells)
{
    int64_t tokens = json_int(item->record, "context_tokens"),
            window = json_int(item->record, "context_window");
    int filled = layout_bar(tokens, window, cells);
    enum style style = !filled                     ? STYLE_PLAIN
                       : tokens * 10 >= window * 9 ? STYLE_RED
                       : tokens * 10 >= window * 7 ? STYLE_YELLOW
                                                   : STYLE_GREEN;
    struct pen used = pen_take(pen, filled), left = pen_take(pen, cells - filled);
    pen_fill(&used, style, "━");
    pen_fill(&left, STYLE_DIM, filled ? "─" : " ");
    pen_print(pen, style == STYLE_GREEN ? STYLE_PLAIN : style, "%*s", FIGURE_WIDTH,
              format_context(tokens, window).text);
}

static void draw_changes(struct pen *pen, const char *changes)
{
    const char *removed = changes && *changes == '+' ? strchr(changes, ' ') : NULL;
    if (removed)
        pen_print(pen, STYLE_GREEN, "%.*s", (int)(removed - changes), changes);
    pen_write(pen, removed ? STYLE_RED : STYLE_PLAIN, removed ? removed : changes);
}

static void draw_cell(struct pen *pen, const struct top *top, const struct item *item, enum cell cell,
                      bool roomy)
{
    json_object *record = item->record;
    int64_t age = now_ms() - item->created_at;
    switch (cell) {
    case CELL_SIGIL:
        /* A wide sigil may take the space after it. */
        pen->end++;
        draw_sigil(pen, top, item);
        break;
    case CELL_NAME:
        pen_write(pen, pen->selected ? STYLE_BOLD : STYLE_PLAIN, item_name(item));
        break;
    case CELL_ID:
        pen_write(pen, STYLE_DIM, item->is_job ? NULL : format_id(item->id).text);
        break;
    case CELL_ROLE:
        pen_write(pen, STYLE_DIM, json_str(record, "role"));
        break;
    case CELL_STATE:
        pen_write(pen, format_job_style(item->state, json_int(record, "exit_code")), item->state);
        break;
    case CELL_DOING:
        draw_doing(pen, item);
        break;
    case CELL_TURNS:
        if (json_int(record, "turns"))
            pen_print(pen, STYLE_PLAIN, "%5" PRId64, json_int(record, "turns"));
        break;
    case CELL_CONTEXT:
        draw_context(pen, item, pen->end - pen->x - FIGURE_WIDTH - roomy);
        break;
    case CELL_CHANGES:
        draw_changes(pen, short_changes(item));
        break;
    default:
        /* Seconds would need a wake-up for each. */
        pen_print(pen, STYLE_DIM, "%3s",
                  !item->created_at ? ""
                  : age < MINUTE    ? "now"
                                    : format_age(age).text);
    }
}

/* The column titles if there is no item. */
static void draw_cells(struct pen pen, const struct top *top, const struct item *item,
                       const int widths[CELLS])
{
    bool roomy = pen.end - pen.x - MARGINS >= ROOMY;
    struct pen ground = pen;
    pen_fill(&ground, STYLE_PLAIN, " ");
    pen_write(&pen, STYLE_CYAN, pen.selected ? "▌" : " ");
    for (enum cell cell = 0; cell < CELLS; cell++) {
        if (!widths[cell])
            continue;
        pen_take(&pen, 1);
        struct pen part = pen_take(&pen, widths[cell]);
        if (item)
            draw_cell(&part, top, item, cell, roomy);
        else
            pen_write(&part, STYLE_DIM, titles[cell]);
    }
}

static void draw_heading(struct pen pen, const struct row *heading)
{
    enum section section = heading[1].item->section;
    bool is_group = section == SECTION_BUSY_GROUP || section == SECTION_IDLE_GROUP;
    pen_print(&pen, section == SECTION_BLOCKED ? STYLE_YELLOW : STYLE_BOLD, " %s%s", is_group ? "Group " : "",
              heading->heading);
    pen_print(&pen, STYLE_DIM, " %d", heading->count);
}

static void draw_emptiness(const struct top *top, struct area area)
{
    const char *text = *top->model.filter ? "Nothing matches. Esc clears the filter."
                                          : "No agents or jobs. Press n to spawn one.";
    struct pen pen = draw_line(area, area.height / 2);
    pen_take(&pen, (area.width - (int)strlen(text)) / 2);
    pen_write(&pen, STYLE_DIM, text);
}

void draw_list(struct top *top, struct area area)
{
    const struct model *model = &top->model;
    int total = (int)model->rows->len, widths[CELLS];
    if (!total) {
        draw_emptiness(top, area);
        return;
    }
    top->page_rows = area.height - 1;
    top->first_row = layout_scroll(top->first_row, model->cursor, total, top->page_rows);
    measure(model, area.width - MARGINS, widths);
    draw_cells(draw_line(area, 0), top, NULL, widths);
    bool airy = total + model->headings - 1 <= top->page_rows;
    for (int index = top->first_row, line = 1; index < total && line < area.height; index++, line++) {
        const struct row *row = &g_array_index(model->rows, struct row, index);
        line += airy && index && !row->item;
        struct pen pen = draw_line(area, line);
        pen.selected = index == model->cursor;
        if (row->item)
            draw_cells(pen, top, row->item, widths);
        else
            draw_heading(pen, row);
    }
    if (total <= top->page_rows)
        return;
    int length = MAX(top->page_rows * top->page_rows / total, 1);
    int start = top->first_row * (top->page_rows - length) / (total - top->page_rows);
    for (int line = start; line < start + length; line++)
        pen_write(&(struct pen){area.y + 1 + line, area.x + area.width - 1, COLS}, STYLE_DIM, "▐");
}
