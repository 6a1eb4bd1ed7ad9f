/* What a pane shows, and what can be put into it. Plain data, so that harnesses stay free of tmux. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct screen {
    const char *text;   /* the visible rows, joined by newlines */
    const char *styled; /* the same with SGR sequences, which tell a dim placeholder from a draft */
    const char *title;
    int cursor_x, cursor_y;
    bool watched;     /* a person's client shows this window */
    const char *mark; /* as left by the last pane_send */
    const char *tty;  /* the path of its terminal */
};

enum stroke_kind {
    STROKE_PASTE, /* bracketed, if the program has asked for that */
    STROKE_TYPE,  /* as if typed */
    STROKE_KEY,   /* a tmux key name */
};

struct stroke {
    enum stroke_kind kind;
    char *text;
};

/* An array of struct stroke that frees its texts. */
GArray *strokes_new(void);
void strokes_add(GArray *strokes, enum stroke_kind kind, const char *text);
void strokes_add_keys(GArray *strokes, const char *const *keys);

/* `text` with LF line ends, and without the control characters that could end a paste or act as keys. */
char *strokes_safe_text(const char *text);
/* A screen's text without its empty rows, for a message. */
char *screen_compact(const char *text);
