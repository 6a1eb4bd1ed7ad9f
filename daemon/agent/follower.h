/* Reads a growing file of JSON lines from a stored offset, one line ahead, and never past a given size. */
#pragma once

#include "common/json.h"
#include "common/lines.h"

struct follower {
    char *path;
    struct lines lines;
    const char *const *marks; /* if any, only lines that contain one are parsed */
    int64_t size;
    int64_t offset;    /* just past the last line taken or skipped */
    json_object *next; /* the line that was peeked at */
    int64_t damaged;   /* lines skipped for not being JSON, or too long; the caller may reset it */
};

void follower_start(struct follower *follower, const char *path, int64_t offset, const char *const *marks);
void follower_clear(struct follower *follower);

/* Sets the size to read up to. A file that has shrunk is followed from its new end, and false is returned. */
bool follower_set_size(struct follower *follower, int64_t size);
/*
 * Fills `next` unless the size is reached, and takes the bytes read out of `*budget`. Returns false if it had
 * to stop early: with an error, or because the budget was spent.
 */
bool follower_peek(struct follower *follower, int64_t *budget, GError **error);
json_object *follower_take(struct follower *follower);
