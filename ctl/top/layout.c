#include "ctl/top/layout.h"

#include "common/text.h"
#include "ctl/render/format.h"

#include <string.h>

enum {
    SIDE_BY_SIDE_WIDTH = 170,
    SMALLEST_SPLIT = 12,
    NAME_LEAST = 18,
    DOING_LEAST = 16,
    DOING_AMPLE = 30,
    TAB_WIDTH = 4,
};

struct layout layout_screen(int height, int width, int rows, int footer_lines, bool zoomed)
{
    footer_lines = CLAMP(footer_lines, 1, MAX(height / 2, 1));
    struct area body = {1, 0, MAX(height - 1 - footer_lines, 0), width};
    struct layout layout = {.footer = {height - footer_lines, 0, footer_lines, width}};
    if (zoomed) {
        layout.preview = body;
    } else if (!rows || height < SMALLEST_SPLIT) {
        layout.list = body;
    } else if (width >= SIDE_BY_SIDE_WIDTH) {
        int left = MIN(width * 3 / 5, 130);
        layout.list = (struct area){body.y, 0, body.height, left - 1};
        layout.preview = (struct area){body.y, left + 1, body.height, width - left - 1};
    } else {
        int upper = MIN(MAX(rows + 1, body.height / 3), body.height * 2 / 3);
        layout.list = (struct area){body.y, 0, upper, width};
        layout.preview = (struct area){body.y + upper, 0, body.height - upper, width};
    }
    return layout;
}

static int total_width(const int widths[CELLS])
{
    int total = 0;
    for (int cell = 0; cell < CELLS; cell++)
        total += widths[cell] ? widths[cell] + 1 : 0;
    return total;
}

void layout_columns(int width, int widths[CELLS])
{
    static const struct {
        enum cell cell;
        int width;
    } savings[] = {
        {CELL_ID, 0},    {CELL_ROLE, 0},    {CELL_DOING, DOING_LEAST}, {CELL_NAME, NAME_LEAST},
        {CELL_TURNS, 0}, {CELL_CHANGES, 0}, {CELL_CONTEXT, 0},         {CELL_AGE, 0},
        {CELL_DOING, 0},
    };
    widths[CELL_DOING] = DOING_AMPLE;
    for (size_t i = 0; i < G_N_ELEMENTS(savings) && total_width(widths) > width; i++) {
        int *cell = &widths[savings[i].cell], enough = *cell - (total_width(widths) - width);
        *cell = savings[i].width ? MIN(*cell, MAX(enough, savings[i].width)) : 0;
    }
    int *elastic = &widths[widths[CELL_DOING] ? CELL_DOING : CELL_NAME];
    *elastic = MAX(*elastic + width - total_width(widths), 1);
}

int layout_scroll(int first, int cursor, int total, int height)
{
    first = MAX(MIN(first, cursor - 1), cursor - height + 1);
    return MAX(MIN(first, total - height), 0);
}

static int width_of(const char *character)
{
    char alone[8] = "";
    memcpy(alone, character, (size_t)(g_utf8_next_char(character) - character));
    return (int)format_width(alone);
}

static char *expand_tabs(const char *line)
{
    GString *wide = g_string_new(NULL);
    for (int column = 0; *line; line = g_utf8_next_char(line)) {
        int width = *line == '\t' ? TAB_WIDTH - column % TAB_WIDTH : width_of(line);
        if (*line == '\t')
            g_string_append_printf(wide, "%*s", width, "");
        else
            g_string_append_unichar(wide, g_utf8_get_char(line));
        column += width;
    }
    return g_string_free(wide, FALSE);
}

static void add_wrapped(GPtrArray *lines, const char *line, int width)
{
    do {
        const char *end = line, *word = NULL;
        for (int used = 0; *end; end = g_utf8_next_char(end)) {
            if (*end == ' ' && used > width / 2)
                word = end + 1;
            used += width_of(end);
            if (width && used > width && end > line)
                break;
        }
        end = *end && word ? word : end;
        g_ptr_array_add(lines, g_strchomp(g_strndup(line, (size_t)(end - line))));
        line = end;
    } while (*line);
}

GPtrArray *layout_lines(const char *text, int width)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *plain = g_strchomp(text_plain(text, -1));
    for (char *rest = *plain ? plain : NULL; rest;) {
        g_autofree char *line = expand_tabs(strsep(&rest, "\n"));
        add_wrapped(lines, g_strchomp(line), width);
    }
    return lines;
}

int layout_bar(int64_t used, int64_t whole, int cells)
{
    return used > 0 && whole > 0 ? (int)CLAMP((used * cells + whole / 2) / whole, 1, cells) : 0;
}
