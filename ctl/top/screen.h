/* The terminal: its modes, its keys, its colours, and the one way in which text reaches it. */
#pragma once

#define NCURSES_WIDECHAR 1

#include "ctl/render/output.h"

#include <curses.h>

/* A key is a Unicode character, or FUNCTION_KEY of one of curses' codes, or ALT of either. */
#define FUNCTION_KEY(code) (0x110000 + (code))
#define ALT(key) (0x200000 + (key))
#define CONTROL(letter) ((letter)&0x1f)
#define KEY_ESCAPE 27
#define KEY_PASTE_START (KEY_MAX + 1000)
#define KEY_PASTE_END (KEY_MAX + 1001)

bool screen_open(GError **error);
void screen_close(void);
/* Lend the terminal to another program, and take it back. */
void screen_leave(void);
void screen_enter(void);

/* A descriptor that is readable when screen_handle_signals has work. That returns false if we are to end. */
int screen_signals(void);
bool screen_handle_signals(void);
/* The next key that has arrived, or 0. */
int screen_key(void);

/* Writes along one line, from `x` up to `end`. */
struct pen {
    int y, x, end;
    bool selected;
};

/* `text` may be anyone's. It is cut with an ellipsis where it does not fit. */
void pen_write(struct pen *pen, enum style style, const char *text);
void pen_print(struct pen *pen, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* In the terminal's nearest colour to "#rrggbb", which may be NULL. */
void pen_write_rgb(struct pen *pen, const char *colour, const char *text);
/* Repeats a character of one column up to the end. */
void pen_fill(struct pen *pen, enum style style, const char *character);
/* A pen for the next `width` columns, which `pen` then skips. */
struct pen pen_take(struct pen *pen, int width);
