/*
 * Looks into the daemon's own JSON without building a tree, which would take most of a long listing's time.
 * It validates nothing, but stays within the NUL-terminated text. A missing value is the empty span.
 */
#pragma once

#include "common/json.h"

struct span {
    const char *at;
    size_t length;
};

/* The value that starts at `text`. */
struct span span_of(const char *text);
/* Finds each of the NULL-terminated `keys` among the members of the object that starts at `object`. */
void span_pick(const char *object, const char *const *keys, struct span *values);
/* Steps `item`, which starts empty, through the array that starts at `array`. */
bool span_next(const char *array, struct span *item);

bool span_is_null(struct span span);
int64_t span_int(struct span span);
/* Decodes a string into `strings`. NULL for any other value. */
const char *span_str(struct span span, GStringChunk *strings);
json_object *span_load(struct span span);
