/* A host's reply. It crosses a link in pieces, must come out whole, and is then parsed. */
#include "common/file.h"
#include "daemon/job/link.h"
#include "daemon/job/protocol.h"
#include "daemon/os/loop.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <unistd.h>

/* Our ends of the link, in place of a shell's. */
static int stream, errors;

struct child *__wrap_child_start(const struct command *command, child_exit_fn *on_exit, void *data,
                                 GError **error);
struct child *__wrap_child_start(const struct command *command, child_exit_fn *on_exit, void *data,
                                 GError **error)
{
    stream = dup(command->in);
    errors = dup(command->err);
    return (struct child *)&stream;
}

void __wrap_child_disown(struct child *child);
void __wrap_child_disown(struct child *child)
{
    fd_close(&stream);
    fd_close(&errors);
}

static void on_reply(int status, const char *bytes, size_t length, void *received)
{
    g_assert_cmpint(status, ==, 7);
    g_string_append_len(received, bytes, (gssize)length);
}

static void on_notice(const char *text, void *data)
{
    g_assert_null(strchr(text, '\n'));
}

static void send_in_pieces(int fd, const char *data, size_t size)
{
    for (size_t piece; size; data += piece, size -= piece) {
        g_assert_true(fd_write(fd, data, piece = fuzz_piece(size)));
        event_base_loop(loop_base(), EVLOOP_NONBLOCK);
    }
}

static void cross_link(const char *data, size_t size)
{
    static const struct link_handlers handlers = {on_reply, on_notice};
    g_autoptr(GString) received = g_string_new(NULL);
    struct link *link = link_open((struct command){0}, 0, &handlers, received, NULL);
    link_send(link, ":");
    char request[256] = {0};
    g_assert_true(read(stream, request, sizeof request - 1) > 0);
    const char *nonce = strstr(request, "\\n") + 2;

    g_autoptr(GString) framed = g_string_new_len(data, (gssize)size);
    g_string_append_printf(framed, "\n%.*s007\n", (int)strcspn(nonce, "%"), nonce);
    send_in_pieces(errors, data, size);
    send_in_pieces(stream, framed->str, framed->len);
    g_assert_cmpmem(received->str, received->len, data, size);
    link_close(link);
    event_base_loop(loop_base(), EVLOOP_NONBLOCK);
}

void fuzz_one(const char *data, size_t size)
{
    cross_link(data, size);
    g_auto(host_answer_t) answer;
    host_answer_parse("host", data, size, &answer);
    g_assert_true(answer.bytes >= data && answer.length <= (size_t)(data + size - answer.bytes));
    check_json(json_text(answer.jobs));
    check_json(json_text(answer.expired));
}
