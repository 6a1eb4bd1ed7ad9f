/*
 * The rolling tail, which bounds all output that is held in memory or returned to a client.
 *
 * A cursor counts the raw bytes of a stream, never decoded ones. Only the last LIMIT_TAIL bytes count; what a
 * reader misses is a gap, disclosed at the start of a page with its true size. A page covers at most
 * LIMIT_PAGE bytes and stops before an incomplete character, so a split character is delivered once and
 * whole. One that a gap or the end of the stream cuts short becomes one U+FFFD, as does each invalid byte and
 * each NUL.
 */
#pragma once

#include "common/error.h"

#include <stdint.h>

struct tail_page {
    GString *text;   /* valid UTF-8 without NULs, after the marker of the gap if there is one */
    int64_t cursor;  /* where the next page starts */
    int64_t dropped; /* the size of the gap */
    bool more;       /* another page can be read now */
};

void tail_page_clear(struct tail_page *page);

typedef struct tail_page tail_page_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tail_page_t, tail_page_clear)

/* Where a reader at `from` goes on in a stream of `end` bytes. Whatever lies before that is a gap. */
int64_t tail_start(int64_t from, int64_t end);

/*
 * Makes the page for a reader at `from` out of `bytes`, which stand at `start` in a stream of `end` bytes.
 * `ended` says that the stream will not grow. The readers below fill in `page` in the same way.
 */
void tail_decode(const char *bytes, size_t length, int64_t from, int64_t start, int64_t end, bool ended,
                 struct tail_page *page);

/*
 * Counts newlines off `*lines`, from the end backwards. Returns the offset after the one that brings it to 0,
 * or else 0.
 */
size_t tail_find_lines(const char *bytes, size_t length, int64_t *lines);

/* The size of a page for a reader who wants at most `limit` bytes, or 0 for no wish. It holds a character. */
size_t tail_page_size(int64_t limit);
/* Reads from bytes [from, end) of a file. A negative `end` is its size, and a missing file is empty. */
bool tail_read_file(const char *path, int64_t from, int64_t end, int64_t limit, bool ended,
                    struct tail_page *page, GError **error);
/* The cursor at which the last `lines` lines start, but no earlier than the tail does. */
int64_t tail_file_last_lines(const char *path, int64_t lines);

/* A tail in memory. Start from `{.limit = LIMIT_TAIL}`. */
struct tail {
    size_t limit;
    int64_t end;     /* the length of the stream so far */
    int64_t evicted; /* bytes that were held, and made room for later ones */
    int64_t skipped; /* bytes that the source left out, which take no room */
    GQueue pieces;
};

void tail_append(struct tail *tail, const char *bytes, size_t length);
void tail_skip(struct tail *tail, int64_t length);
void tail_read(const struct tail *tail, int64_t from, bool ended, struct tail_page *page);
void tail_clear(struct tail *tail);
