#include "common/tail.h"

#include "common/file.h"
#include "common/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define BLOCK ((size_t)64 << 10)

void tail_page_clear(struct tail_page *page)
{
    if (page->text)
        g_string_free(page->text, TRUE);
    *page = (struct tail_page){0};
}

int64_t tail_start(int64_t from, int64_t end)
{
    return MAX(from, end - (int64_t)LIMIT_TAIL);
}

/* How many of the last bytes begin a character and do not finish it. */
static size_t incomplete_suffix(const char *bytes, size_t length)
{
    for (size_t held = 1; held <= MIN(length, 3); held++) {
        unsigned char byte = (unsigned char)bytes[length - held];
        if ((byte & 0xc0) != 0x80)
            return byte >= 0xc2 && byte <= 0xf4 && (size_t)g_utf8_skip[byte] > held ? held : 0;
    }
    return 0;
}

void tail_decode(const char *bytes, size_t length, int64_t from, int64_t start, int64_t end, bool ended,
                 struct tail_page *page)
{
    length = MIN(length, LIMIT_PAGE);
    *page = (struct tail_page){.text = g_string_new(NULL),
                               .cursor = start + (int64_t)length,
                               .dropped = start - from,
                               .more = start + (int64_t)length < end};
    if (page->dropped)
        g_string_printf(page->text, "%s[%" PRId64 " %s dropped]\n", from ? "\n" : "", page->dropped,
                        page->dropped == 1 ? "byte" : "bytes");
    if (!length)
        return;

    size_t partial = incomplete_suffix(bytes, length);
    g_autofree char *valid = g_utf8_make_valid(bytes, (gssize)(length - partial));
    g_string_append(page->text, valid);
    if (partial && ended && !page->more)
        g_string_append_unichar(page->text, 0xfffd);
    else
        page->cursor -= (int64_t)partial;
}

size_t tail_page_size(int64_t limit)
{
    return limit ? CLAMP((size_t)limit, 4, LIMIT_PAGE) : LIMIT_PAGE;
}

bool tail_read_file(const char *path, int64_t from, int64_t end, int64_t limit, bool ended,
                    struct tail_page *page, GError **error)
{
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno != ENOENT)
        return fail_errno(error, "cannot open %s", path);
    int64_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    end = end < 0 ? size : MIN(end, size);

    int64_t start = tail_start(from, end);
    size_t wanted = (size_t)CLAMP(end - start, 0, (int64_t)tail_page_size(limit));
    g_autofree char *bytes = g_malloc(wanted);
    ssize_t length = wanted ? pread(fd, bytes, wanted, start) : 0;
    if (length < 0)
        return fail_errno(error, "cannot read %s", path);
    tail_decode(bytes, (size_t)length, from, start, end, ended, page);
    return true;
}

size_t tail_find_lines(const char *bytes, size_t length, int64_t *lines)
{
    for (const char *end = bytes + length; (end = memrchr(bytes, '\n', (size_t)(end - bytes)));)
        if (--*lines == 0)
            return (size_t)(end - bytes) + 1;
    return 0;
}

int64_t tail_file_last_lines(const char *path, int64_t lines)
{
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    int64_t size = fd < 0 ? 0 : MAX(lseek(fd, 0, SEEK_END), 0);
    if (lines <= 0)
        return size;

    int64_t first = tail_start(0, size);
    g_autofree char *block = g_malloc(BLOCK);
    /* The last byte belongs to the last line, whether or not it is a newline. */
    for (int64_t at = size - 1; at > first;) {
        size_t length = (size_t)MIN(at - first, (int64_t)BLOCK);
        at -= (int64_t)length;
        if (pread(fd, block, length, at) != (ssize_t)length)
            break;
        size_t found = tail_find_lines(block, length, &lines);
        if (found)
            return at + (int64_t)found;
    }
    return first;
}

/* Adjacent bytes of the stream. Eviction goes through a piece byte by byte, and frees it at its end. */
struct piece {
    int64_t start;
    size_t evicted, length;
    char bytes[BLOCK];
};

static int64_t piece_end(const struct piece *piece)
{
    return piece->start + (int64_t)piece->length;
}

static void evict(struct tail *tail)
{
    int64_t excess;
    while ((excess = tail->end - tail->skipped - tail->evicted - (int64_t)tail->limit) > 0) {
        struct piece *oldest = g_queue_peek_head(&tail->pieces);
        size_t count = MIN((size_t)excess, oldest->length - oldest->evicted);
        oldest->evicted += count;
        tail->evicted += (int64_t)count;
        if (oldest->evicted == oldest->length)
            g_free(g_queue_pop_head(&tail->pieces));
    }
}

void tail_append(struct tail *tail, const char *bytes, size_t length)
{
    while (length) {
        struct piece *last = g_queue_peek_tail(&tail->pieces);
        if (!last || last->length == BLOCK || piece_end(last) != tail->end) {
            last = g_new(struct piece, 1);
            last->start = tail->end;
            last->evicted = last->length = 0;
            g_queue_push_tail(&tail->pieces, last);
        }
        size_t count = MIN(length, BLOCK - last->length);
        memcpy(last->bytes + last->length, bytes, count);
        last->length += count;
        tail->end += (int64_t)count;
        bytes += count;
        length -= count;
        evict(tail);
    }
}

void tail_skip(struct tail *tail, int64_t length)
{
    tail->skipped += length;
    tail->end += length;
}

void tail_read(const struct tail *tail, int64_t from, bool ended, struct tail_page *page)
{
    const GList *link = tail->pieces.head;
    while (link && piece_end(link->data) <= from)
        link = link->next;
    const struct piece *piece = link ? link->data : NULL;
    int64_t start = MAX(from, piece ? piece->start + (int64_t)piece->evicted : tail->end);

    g_autoptr(GString) bytes = g_string_new(NULL);
    int64_t at = start;
    for (; link && (piece = link->data)->start <= at && bytes->len <= LIMIT_PAGE; link = link->next) {
        g_string_append_len(bytes, piece->bytes + (at - piece->start), piece_end(piece) - at);
        at = piece_end(piece);
    }
    /* To a character, a gap is as final as the end of the stream. */
    bool before_gap = at < tail->end && bytes->len <= LIMIT_PAGE;
    tail_decode(bytes->str, bytes->len, from, start, at, ended || before_gap, page);
    page->more |= before_gap;
}

void tail_clear(struct tail *tail)
{
    g_queue_clear_full(&tail->pieces, g_free);
    *tail = (struct tail){.limit = tail->limit};
}
