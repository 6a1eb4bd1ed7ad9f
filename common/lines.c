#include "common/lines.h"

#include <string.h>
#include <unistd.h>

static void release(struct lines *lines)
{
    if (lines->buffer)
        g_string_free(g_steal_pointer(&lines->buffer), TRUE);
    lines->start = lines->scanned = 0;
}

void lines_clear(struct lines *lines)
{
    release(lines);
    lines->skipped = 0;
}

void lines_feed(struct lines *lines, const char *data, size_t length)
{
    if (!lines->buffer)
        lines->buffer = g_string_sized_new(length);
    if (lines->start) {
        g_string_erase(lines->buffer, 0, (gssize)lines->start);
        lines->scanned -= lines->start;
        lines->start = 0;
    }
    g_string_append_len(lines->buffer, data, (gssize)length);
}

ssize_t lines_read(struct lines *lines, int fd)
{
    char chunk[65536];
    ssize_t count = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
    if (count > 0)
        lines_feed(lines, chunk, (size_t)count);
    return count;
}

enum line_result lines_next(struct lines *lines, char **line, size_t *length)
{
    while (lines->buffer && lines->start < lines->buffer->len) {
        GString *buffer = lines->buffer;
        char *first = buffer->str + lines->start;
        char *end = memchr(buffer->str + lines->scanned, '\n', buffer->len - lines->scanned);
        size_t size = end ? (size_t)(end - first) : buffer->len - lines->start;
        bool known_too_long = lines->skipped > 0;

        lines->scanned = lines->start + size + (end != NULL);
        if (!end && !known_too_long && size <= lines->limit)
            return LINE_NONE;
        lines->start = lines->scanned;
        lines->skipped += (int64_t)size;
        if (end) {
            lines->offset += lines->skipped + 1;
            lines->skipped = 0;
        }
        if (known_too_long)
            continue;
        if (!end || size > lines->limit)
            return LINE_TOO_LONG;
        *end = '\0';
        *line = first;
        *length = size;
        return LINE_OK;
    }
    release(lines);
    return LINE_NONE;
}

const char *lines_take(struct lines *lines, size_t count)
{
    if (!lines->buffer || lines->buffer->len - lines->start < count)
        return NULL;
    lines->scanned = lines->start += count;
    lines->offset += (int64_t)count;
    return lines->buffer->str + lines->start - count;
}

int64_t lines_fed(const struct lines *lines)
{
    return lines->offset + lines->skipped + (int64_t)(lines->buffer ? lines->buffer->len - lines->start : 0);
}
