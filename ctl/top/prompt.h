/* A question in the footer: for a line of text, or for one key. It keeps hold of what it is about. */
#pragma once

#include "ctl/top/screen.h"

struct top;

/* Any member may be NULL. One of `on_text` and `on_change` makes it take a line of text. */
struct question {
    const char *hint;
    /* Sees each key first, and returns whether it took it. */
    bool (*on_key)(struct top *top, int key);
    void (*on_change)(struct top *top, const char *text);
    /* Gets the parameters for its own, once the prompt has closed. */
    void (*on_text)(struct top *top, json_object *params, const char *text);
};

struct prompt {
    const struct question *question; /* NULL while there is none */
    char *label;
    json_object *params;
    GString *text;
    size_t cursor;
    char *last; /* Up brings it back, so that neither a refusal nor a slip loses what was typed */
};

/* Takes `params`. */
void prompt_open(struct prompt *prompt, const struct question *question, json_object *params,
                 const char *label, ...) G_GNUC_PRINTF(4, 5);
/* Returns the parameters. */
json_object *prompt_close(struct prompt *prompt);
void prompt_clear(struct prompt *prompt);

bool prompt_takes_text(const struct prompt *prompt);
void prompt_insert(struct prompt *prompt, int character);
void prompt_key(struct top *top, int key);
