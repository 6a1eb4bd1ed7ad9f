#include "daemon/agent/follower.h"

#include "common/file.h"
#include "common/limits.h"
#include "common/text.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void follower_clear(struct follower *follower)
{
    g_free(follower->path);
    lines_clear(&follower->lines);
    json_object_put(follower->next);
    *follower = (struct follower){0};
}

void follower_start(struct follower *follower, const char *path, int64_t offset, const char *const *marks)
{
    char *copy = g_strdup(path);
    follower_clear(follower);
    *follower = (struct follower){copy, {LIMIT_SESSION_LINE, offset}, marks, offset, offset};
}

bool follower_set_size(struct follower *follower, int64_t size)
{
    bool shrunk = size >= 0 && size < lines_fed(&follower->lines);
    if (shrunk)
        follower_start(follower, follower->path, size, follower->marks);
    follower->size = size < 0 ? lines_fed(&follower->lines) : size;
    return !shrunk;
}

static bool is_wanted(const struct follower *follower, const char *line, size_t length)
{
    for (const char *const *mark = follower->marks; mark && *mark; mark++)
        if (memmem(line, length, *mark, strlen(*mark)))
            return true;
    return !follower->marks && !text_is_blank(line);
}

static bool read_more(struct follower *follower, int64_t *budget, GError **error)
{
    char chunk[65536];
    int64_t at = lines_fed(&follower->lines);
    auto_fd int fd = open(follower->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t count =
        fd < 0 ? -1 : pread(fd, chunk, (size_t)MIN(follower->size - at, (int64_t)sizeof chunk), at);
    if (count < 0)
        return fail_errno(error, "cannot read %s", follower->path);
    if (count == 0)
        follower->size = at;
    lines_feed(&follower->lines, chunk, (size_t)count);
    *budget -= count;
    return true;
}

bool follower_peek(struct follower *follower, int64_t *budget, GError **error)
{
    while (!follower->next) {
        char *line;
        size_t length;
        follower->offset = follower->lines.offset;
        enum line_result result = lines_next(&follower->lines, &line, &length);
        if (result == LINE_NONE && lines_fed(&follower->lines) >= follower->size)
            return true;
        if (result == LINE_NONE && (*budget <= 0 || !read_more(follower, budget, error)))
            return false;
        if (result == LINE_TOO_LONG ||
            (result == LINE_OK && is_wanted(follower, line, length) &&
             !(follower->next = json_parse(line, length, LIMIT_SESSION_DEPTH, NULL))))
            follower->damaged++;
    }
    return true;
}

json_object *follower_take(struct follower *follower)
{
    follower->offset = follower->lines.offset;
    return g_steal_pointer(&follower->next);
}
