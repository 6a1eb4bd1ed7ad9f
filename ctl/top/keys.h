/* What each key does. The help and the footer's hints derive from the same table. */
#pragma once

#include "ctl/top/top.h"

struct binding {
    int key;
    const char *name;
    const char *hint; /* its word in the footer, if it has one */
    const char *summary;
    void (*run)(struct top *top, struct item *item);
    /* Which items it is for. NULL if it needs none. */
    bool (*applies)(const struct item *item);
    const char *needs; /* the same in words */
};

/* Ends with `{0}`. */
extern const struct binding bindings[];

void keys_handle(struct top *top, int key);
/* Moves in the list, or in a zoomed preview. Returns whether the key is one that does. */
bool keys_move(struct top *top, int key);
