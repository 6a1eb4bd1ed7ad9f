#include "daemon/api/connection.h"

#include "common/limits.h"
#include "common/lines.h"
#include "common/text.h"
#include "daemon/api/call.h"
#include "daemon/os/loop.h"

#include <errno.h>
#include <event2/buffer.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define CONGESTED_BYTES (MIB / 4)
#define DROPPED_BYTES (32 * MIB)
enum {
    MAX_CALLS = 4096,
    REQUESTS_PER_TURN = 16
};

struct connection {
    int fd;
    struct event *readable, *writable, *turn, *hung_up;
    struct lines input;
    struct evbuffer *output;
    GHashTable *calls;
    struct feed *feed;
    bool input_ended, broken;
    GList link;
};

static GQueue connections;

static void connection_free(struct connection *connection)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, connection->calls);
    for (void *call; g_hash_table_iter_next(&iter, &call, NULL);)
        call_orphan(call);
    connection_set_feed(connection, NULL);
    g_queue_unlink(&connections, &connection->link);
    g_hash_table_unref(connection->calls);
    event_free(connection->readable);
    event_free(connection->writable);
    event_free(connection->turn);
    g_clear_pointer(&connection->hung_up, event_free);
    evbuffer_free(connection->output);
    lines_clear(&connection->input);
    close(connection->fd);
    g_free(connection);
}

static void flush(struct connection *connection)
{
    if (evbuffer_get_length(connection->output) && evbuffer_write(connection->output, connection->fd) < 0 &&
        errno != EAGAIN)
        connection->broken = true;
    if (evbuffer_get_length(connection->output) > DROPPED_BYTES)
        connection->broken = true;
    if (connection->broken)
        timer_set(connection->turn, 0);
    else if (evbuffer_get_length(connection->output))
        event_add(connection->writable, NULL);
}

static void flush_unless_waiting(struct connection *connection)
{
    if (!event_pending(connection->writable, EV_WRITE, NULL) ||
        evbuffer_get_length(connection->output) > DROPPED_BYTES)
        flush(connection);
}

void connection_send(struct connection *connection, const char *const *parts)
{
    if (connection->broken)
        return;
    for (; *parts; parts++)
        evbuffer_add(connection->output, *parts, strlen(*parts));
    flush_unless_waiting(connection);
}

static void release_string(const void *bytes, size_t length, void *string)
{
    json_object_put(string);
}

void connection_send_raw(struct connection *connection, json_object *string)
{
    if (connection->broken)
        return;
    evbuffer_add_reference(connection->output, json_object_get_string(string),
                           (size_t)json_object_get_string_len(string), release_string,
                           json_object_get(string));
    flush_unless_waiting(connection);
}

pid_t connection_peer(const struct connection *connection)
{
    struct ucred peer = {0};
    getsockopt(connection->fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid;
}

bool connection_is_congested(const struct connection *connection)
{
    return connection->broken || evbuffer_get_length(connection->output) > CONGESTED_BYTES;
}

/* Serves buffered requests, and says whether it ran out of them. */
static bool serve(struct connection *connection)
{
    for (int served = 0; !connection_is_congested(connection); served++) {
        if (served == REQUESTS_PER_TURN) {
            timer_set(connection->turn, 0);
            break;
        }
        char *line;
        size_t length;
        enum line_result result = lines_next(&connection->input, &line, &length);
        if (result == LINE_NONE)
            return true;
        if (result == LINE_TOO_LONG) {
            g_autoptr(GError) error = NULL;
            fail(&error, ERR_LIMIT, "the request is larger than the limit of %zu MiB", LIMIT_REQUEST / MIB);
            call_reject(connection, error);
        } else if (!text_is_blank(line)) {
            call_dispatch(connection, line, length);
        }
    }
    return false;
}

static bool has_hung_up(int fd)
{
    struct pollfd state = {.fd = fd};
    return poll(&state, 1, 0) > 0;
}

static void on_ready(evutil_socket_t fd, short what, void *data);

/* After the end of input only an edge tells of the final close. libevent cannot mix those with levels on one
 * fd. */
static void await_hangup(struct connection *connection)
{
    bool writing = event_pending(connection->writable, EV_WRITE, NULL);
    if (writing || connection->hung_up)
        return;
    event_assign(connection->writable, loop_base(), connection->fd, EV_WRITE | EV_ET, on_ready, connection);
    connection->hung_up =
        event_new(loop_base(), connection->fd, EV_READ | EV_ET | EV_PERSIST, on_ready, connection);
    event_add(connection->hung_up, NULL);
}

static void on_ready(evutil_socket_t fd, short what, void *data)
{
    struct connection *connection = data;
    if (what & EV_WRITE)
        flush(connection);
    if ((what & EV_READ) && !connection->input_ended) {
        ssize_t count = lines_read(&connection->input, connection->fd);
        connection->input_ended = count == 0 || (count < 0 && errno != EAGAIN);
        if (connection->input_ended)
            lines_feed(&connection->input, "\n", 1);
    }
    bool starved = serve(connection);
    if (connection->feed && !connection_is_congested(connection))
        connection->feed->fill(connection->feed);

    if (starved && !connection->input_ended)
        event_add(connection->readable, NULL);
    else
        event_del(connection->readable);
    bool awaited =
        g_hash_table_size(connection->calls) || connection->feed || evbuffer_get_length(connection->output);
    bool spent = starved && connection->input_ended;
    if (connection->broken || (spent && (!awaited || has_hung_up(connection->fd))))
        connection_free(connection);
    else if (spent)
        await_hangup(connection);
}

void connection_open(int fd)
{
    struct connection *connection = g_new(struct connection, 1);
    *connection = (struct connection){
        .fd = fd,
        .readable = event_new(loop_base(), fd, EV_READ | EV_PERSIST, on_ready, connection),
        .writable = event_new(loop_base(), fd, EV_WRITE, on_ready, connection),
        .turn = evtimer_new(loop_base(), on_ready, connection),
        .input = {.limit = LIMIT_REQUEST},
        .output = evbuffer_new(),
        .calls = g_hash_table_new(NULL, NULL),
        .link = {.data = connection},
    };
    g_queue_push_tail_link(&connections, &connection->link);
    on_ready(fd, EV_READ, connection);
}

void connection_close_all(void)
{
    while (connections.head)
        connection_free(connections.head->data);
}

void connection_set_feed(struct connection *connection, struct feed *feed)
{
    if (connection->feed)
        connection->feed->free(connection->feed);
    connection->feed = feed;
}

bool connection_has_room(const struct connection *connection, GError **error)
{
    return g_hash_table_size(connection->calls) <= MAX_CALLS ||
           fail(error, ERR_LIMIT, "a connection may have at most %d requests unanswered", MAX_CALLS);
}

void connection_add_call(struct connection *connection, struct call *call)
{
    g_hash_table_add(connection->calls, call);
}

void connection_remove_call(struct connection *connection, struct call *call)
{
    g_hash_table_remove(connection->calls, call);
    if (connection->input_ended)
        timer_set(connection->turn, 0);
}
