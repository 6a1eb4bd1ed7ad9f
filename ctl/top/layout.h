/* Where things go on a screen of some size, and how text and figures are made to fit. No I/O. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct area {
    int y, x, height, width;
};

/* The first line of the list holds its column titles, and that of the preview its title. */
struct layout {
    struct area list, preview, footer;
};

/* The screen's first line is left for the header. An area that has no room has no height. */
struct layout layout_screen(int height, int width, int rows, int footer_lines, bool zoomed);

enum cell {
    CELL_SIGIL,
    CELL_NAME,
    CELL_ID,
    CELL_ROLE,
    CELL_STATE,
    CELL_DOING,
    CELL_TURNS,
    CELL_CONTEXT,
    CELL_CHANGES,
    CELL_AGE,
    CELLS
};

/* Turns the widths that the cells would like into those that they get, each with one space before it. */
void layout_columns(int width, int widths[CELLS]);
/* The first of `total` lines to show, as near to `first` as keeps `cursor` and the line above it in view. */
int layout_scroll(int first, int cursor, int total, int height);

/* Anyone's text as plain lines without tabs, broken at spaces to fit `width`. 0 breaks none. */
GPtrArray *layout_lines(const char *text, int width);
/* How many of a bar's `cells` are filled. Anything in use shows. */
int layout_bar(int64_t used, int64_t whole, int cells);
