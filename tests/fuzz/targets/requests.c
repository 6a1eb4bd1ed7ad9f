/* A client's bytes, through a real connection: lines, JSON, the envelope, and each method's parameters. */
#include "common/file.h"
#include "daemon/api/connection.h"
#include "daemon/api/methods.h"
#include "daemon/os/loop.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void acknowledge(struct call *call, json_object *params)
{
    call_reply(call, NULL);
}

const struct method *__real_methods_find(const char *name, GError **error);
const struct method *__wrap_methods_find(const char *name, GError **error);
const struct method *__wrap_methods_find(const char *name, GError **error)
{
    static struct method harmless;
    const struct method *method = __real_methods_find(name, error);
    if (!method)
        return NULL;
    harmless = *method;
    harmless.handle = acknowledge;
    return &harmless;
}

/* Returns false once the daemon has closed the connection. */
static bool exchange(int fd, GString *replies)
{
    event_base_loop(loop_base(), EVLOOP_NONBLOCK);
    char chunk[4096];
    ssize_t count;
    while ((count = read(fd, chunk, sizeof chunk)) > 0)
        g_string_append_len(replies, chunk, count);
    return count != 0;
}

void fuzz_one(const char *data, size_t size)
{
    int ends[2];
    g_assert_true(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    auto_fd int client = ends[0];
    connection_open(ends[1]);

    g_autoptr(GString) replies = g_string_new(NULL);
    for (size_t sent = 0; sent < size;) {
        ssize_t count = write(client, data + sent, fuzz_piece(size - sent));
        sent += (size_t)MAX(count, 0);
        g_assert_true(exchange(client, replies));
    }
    shutdown(client, SHUT_WR);
    while (exchange(client, replies))
        continue;

    g_assert_true(strlen(replies->str) == replies->len);
    for (char *rest = replies->str; *rest;) {
        check_json(strsep(&rest, "\n"));
        g_assert_nonnull(rest);
    }
}
