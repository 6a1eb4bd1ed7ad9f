/* Shows the state. Curses sends the terminal only what differs from the last time. */
#pragma once

#include "ctl/top/layout.h"
#include "ctl/top/top.h"

void draw(struct top *top);

/* Its parts. */
void draw_list(struct top *top, struct area area);
void draw_preview(struct top *top, struct area area);
int draw_footer_lines(const struct top *top, int width);
void draw_footer(struct top *top, struct area area);

struct pen draw_line(struct area area, int line);
void draw_sigil(struct pen *pen, const struct top *top, const struct item *item);
