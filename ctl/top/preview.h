/* The text beside the list: what it is about, and when it is fetched. */
#pragma once

#include "ctl/top/model.h"

struct top;

enum view {
    VIEW_SCREEN,
    VIEW_REQUEST,
    VIEW_ANSWER,
    VIEW_OUTPUT,
    VIEW_NOTHING,
    /* These show only when asked for, on the whole screen. */
    VIEW_CONVERSATION,
    VIEW_DIFF,
    VIEW_HELP,
};

struct preview {
    enum view view;
    bool zoomed;
    char *id;
    char *text;     /* NULL until it has arrived */
    int scroll;     /* lines from where it starts: the end for preview_is_tail, or else the beginning */
    int page_lines; /* as it was last drawn */

    GPtrArray *lines;
    int width;
    int64_t revision, due, pause;
    json_object *awaited; /* the parameters of the request whose reply counts */
};

void preview_clear(struct preview *preview);
/* Follows the selection, and fetches what is due. Returns when to call it again unasked, or 0. */
int64_t preview_step(struct top *top);

/* Gives the whole screen to a view that shows only when asked for, or to the one that shows now. */
void preview_zoom(struct preview *preview, enum view view);
void preview_unzoom(struct preview *preview);
void preview_scroll(struct preview *preview, int lines);

bool preview_is_tail(const struct preview *preview);
/* Borrowed. */
GPtrArray *preview_lines(struct preview *preview, int width);
