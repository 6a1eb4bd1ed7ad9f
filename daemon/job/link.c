#include "daemon/job/link.h"

#include "common/duration.h"
#include "common/file.h"
#include "common/limits.h"
#include "common/lines.h"
#include "daemon/os/loop.h"

#include <errno.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define NOTICE "subagentd: "
/* How long a large buffer waits for the next page: fresh memory costs more than the copying. */
#define BUFFER_KEPT (SECOND / 4)
#define LARGEST_REPLY (64 * MIB)

enum {
    READ_SIZE = 256 * 1024,
    SAID_KEPT = 4096,
    MARKER_LENGTH = 37, /* a newline and a UUID */
    STATUS_LENGTH = 4,  /* three digits and a newline */
};

struct link {
    const struct link_handlers *handlers; /* NULL once closed */
    void *data;
    struct child *child;
    bool killable;
    int64_t patience;
    struct event *readable, *writable, *noticed, *silence;
    struct evbuffer *unsent;
    GQueue markers; /* of the replies that are owed */
    GString *received;
    size_t scanned;
    struct lines errors;
    GString *said;
};

static void link_free(void *data)
{
    struct link *link = data;
    evbuffer_free(link->unsent);
    g_queue_clear_full(&link->markers, g_free);
    g_string_free(link->received, TRUE);
    g_string_free(link->said, TRUE);
    lines_clear(&link->errors);
    g_free(link);
}

void link_close(struct link *link)
{
    /* A shell of our own ends at the end of its input, and tidies up. An ssh may be stuck. */
    if (link->child && link->killable)
        child_kill(link->child, SIGKILL);
    if (link->child)
        child_disown(link->child);
    int stream = event_get_fd(link->readable), errors = event_get_fd(link->noticed);
    event_free(link->readable);
    event_free(link->writable);
    event_free(link->noticed);
    event_free(link->silence);
    close(stream);
    close(errors);
    link->handlers = NULL;
    loop_defer(link_free, link);
}

static void give_up(struct link *link, const char *said)
{
    const struct link_handlers *handlers = link->handlers;
    link_close(link);
    handlers->lost(said, link->data);
}

static void restart_clock(struct link *link)
{
    if (link->patience && link->markers.length)
        timer_set(link->silence, link->patience);
    else if (!link->markers.length && link->received->allocated_len > READ_SIZE)
        timer_set(link->silence, BUFFER_KEPT);
    else
        event_del(link->silence);
}

static void on_silence(evutil_socket_t fd, short what, void *data)
{
    struct link *link = data;
    if (!link->markers.length) {
        g_string_free(link->received, TRUE);
        link->received = g_string_new(NULL);
        link->scanned = 0;
        return;
    }
    g_autofree char *time = duration_format(link->patience);
    g_autofree char *said = g_strdup_printf("no answer for %s", time);
    give_up(link, said);
}

static void deliver_replies(struct link *link)
{
    GString *received = link->received;
    size_t start = 0, trailer = MARKER_LENGTH + STATUS_LENGTH;
    while (link->handlers && link->markers.length) {
        const char *end = memmem(received->str + link->scanned, received->len - link->scanned,
                                 g_queue_peek_head(&link->markers), MARKER_LENGTH);
        if (!end || end + trailer > received->str + received->len) {
            link->scanned = MAX(start, received->len - MIN(received->len, trailer));
            break;
        }
        g_free(g_queue_pop_head(&link->markers));
        g_string_truncate(link->said, 0);
        link->handlers->reply((int)g_ascii_strtoll(end + MARKER_LENGTH, NULL, 10), received->str + start,
                              (size_t)(end - received->str) - start, link->data);
        start = link->scanned = (size_t)(end - received->str) + trailer;
    }
    g_string_erase(received, 0, (gssize)start);
    link->scanned -= start;
}

/* Both readers return whether there may be more to read. */
static bool read_replies(struct link *link)
{
    static char chunk[READ_SIZE];
    ssize_t count = read(event_get_fd(link->readable), chunk, sizeof chunk);
    if (count == 0 || (count < 0 && errno != EAGAIN))
        event_del(link->readable);
    if (count <= 0)
        return false;
    g_string_append_len(link->received, chunk, count);
    deliver_replies(link);
    if (link->handlers && link->received->len > LARGEST_REPLY)
        give_up(link, "its reply is larger than 64 MiB");
    if (link->handlers)
        restart_clock(link);
    return link->handlers != NULL;
}

static bool read_notices(struct link *link)
{
    ssize_t count = lines_read(&link->errors, event_get_fd(link->noticed));
    if (count == 0)
        event_del(link->noticed);
    char *line;
    size_t length;
    for (enum line_result result; link->handlers && (result = lines_next(&link->errors, &line, &length));) {
        const char *notice = result == LINE_OK ? strstr(line, NOTICE) : NULL;
        if (notice)
            link->handlers->notice(notice + strlen(NOTICE), link->data);
        else if (result == LINE_OK)
            g_string_append_printf(link->said, "%s\n", line);
        if (link->said->len > SAID_KEPT)
            g_string_erase(link->said, 0, (gssize)link->said->len - SAID_KEPT);
    }
    return count > 0 && link->handlers;
}

static void on_readable(evutil_socket_t fd, short what, void *data)
{
    read_replies(data);
}

static void on_noticed(evutil_socket_t fd, short what, void *data)
{
    read_notices(data);
}

static void on_writable(evutil_socket_t fd, short what, void *data)
{
    struct link *link = data;
    bool broken = evbuffer_write(link->unsent, fd) < 0 && errno != EAGAIN;
    if (!broken && evbuffer_get_length(link->unsent))
        event_add(link->writable, NULL);
}

static void on_child_exit(int status, void *data)
{
    struct link *link = data;
    link->child = NULL;
    while (read_replies(link))
        continue;
    while (link->handlers && read_notices(link))
        continue;
    if (link->handlers)
        give_up(link, link->said->str);
}

struct link *link_open(struct command command, int64_t patience, const struct link_handlers *handlers,
                       void *data, GError **error)
{
    int stream[2] = {-1, -1}, errors[2] = {-1, -1};
    bool made =
        (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, stream) == 0 && pipe2(errors, O_CLOEXEC) == 0) ||
        fail_errno(error, "cannot start %s", command.argv[0]);
    G_GNUC_UNUSED auto_fd int their_stream = command.in = command.out = stream[1];
    G_GNUC_UNUSED auto_fd int their_errors = command.err = errors[1];
    g_autofree struct link *link = g_new(struct link, 1);
    struct child *child = made ? child_start(&command, on_child_exit, link, error) : NULL;
    if (!child) {
        fd_close(&stream[0]);
        fd_close(&errors[0]);
        return NULL;
    }
    evutil_make_socket_nonblocking(stream[0]);
    evutil_make_socket_nonblocking(errors[0]);
    *link = (struct link){
        .handlers = handlers,
        .data = data,
        .child = child,
        .killable = command.dies_with_daemon,
        .patience = patience,
        .readable = event_new(loop_base(), stream[0], EV_READ | EV_PERSIST, on_readable, link),
        .writable = event_new(loop_base(), stream[0], EV_WRITE, on_writable, link),
        .noticed = event_new(loop_base(), errors[0], EV_READ | EV_PERSIST, on_noticed, link),
        .silence = evtimer_new(loop_base(), on_silence, link),
        .unsent = evbuffer_new(),
        .received = g_string_new(NULL),
        .errors = {.limit = SAID_KEPT},
        .said = g_string_new(NULL),
    };
    event_add(link->readable, NULL);
    event_add(link->noticed, NULL);
    return g_steal_pointer(&link);
}

/* `format` takes the text, and then the command that prints the marker. */
static void send_framed(struct link *link, const char *format, const char *text)
{
    g_autofree char *nonce = g_uuid_string_random();
    g_autofree char *print = g_strdup_printf("printf \"\\n%s%%03d\\n\" $?", nonce);
    g_queue_push_tail(&link->markers, g_strconcat("\n", nonce, NULL));
    if (link->markers.length == 1)
        restart_clock(link);
    evbuffer_add_printf(link->unsent, format, text, print);
    on_writable(event_get_fd(link->writable), EV_WRITE, link);
}

void link_send(struct link *link, const char *script)
{
    /* The braces also keep a request that was cut short from running at all. */
    send_framed(link, "{ %s\n} 7>&2 2>&1 </dev/null; %s\n", script);
}

void link_hand_over(struct link *link, const char *prefix)
{
    send_framed(link, "%s /bin/sh -c '%s; exec /bin/sh'; exit\n", prefix);
}
