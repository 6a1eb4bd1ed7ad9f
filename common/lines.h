/*
 * Splits a byte stream into lines: requests, replies, journals and session files. Memory is bounded by the
 * limit on one line, and is given back whenever the buffer runs empty. Start from `{.limit = N}`.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct lines {
    size_t limit;
    int64_t offset; /* in the stream, just past the last whole line that was returned or skipped */
    GString *buffer;
    size_t start, scanned;
    int64_t skipped; /* bytes so far of a line that is over the limit */
};

enum line_result {
    LINE_NONE,    /* more input is needed */
    LINE_OK,      /* without its newline, NUL-terminated, valid until the next call */
    LINE_TOO_LONG /* reported once, as soon as it is known; the rest of that line is skipped */
};

void lines_feed(struct lines *lines, const char *data, size_t length);
/* Feeds one read(2) of `fd`, and returns its result. */
ssize_t lines_read(struct lines *lines, int fd);
enum line_result lines_next(struct lines *lines, char **line, size_t *length);
/* Takes bytes that are no part of a line, once all have come. They are valid until the next call. */
const char *lines_take(struct lines *lines, size_t count);
/* The stream offset just past the last byte fed. */
int64_t lines_fed(const struct lines *lines);
/* Forgets buffered input; the stream goes on from `offset`. */
void lines_clear(struct lines *lines);

typedef struct lines lines_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lines_t, lines_clear)
