#include "ctl/client/client.h"

#include "common/duration.h"
#include "common/limits.h"
#include "common/paths.h"
#include "common/units.h"
#include "ctl/client/connect.h"
#include "ctl/client/span.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define LIMIT_REPLY (64 * MIB)
#define RETRY_PAUSE_US 20000
/* A daemon that we started and that ends within this time counts toward giving up. */
#define SHORT_LIFE (10 * SECOND)
#define MAX_REVIVALS 4

enum part {
    ID,
    METHOD,
    RESULT,
    ERROR,
    PARTS
};
static const char *const part_names[PARTS + 1] = {"id", "method", "result", "error"};

int64_t client_clock(void)
{
    return g_get_monotonic_time() / 1000;
}

void client_close(struct client *client)
{
    if (client->connected)
        close(client->fd);
    client->connected = false;
    lines_clear(&client->input);
    g_queue_clear_full(&client->held, g_free);
    g_clear_pointer(&client->ahead.reply, g_free);
    client->ahead.method = NULL;
}

static bool adopt(struct client *client, int fd)
{
    client->fd = fd;
    client->connected = fd >= 0;
    client->input.limit = LIMIT_REPLY;
    return client->connected;
}

bool client_connect(struct client *client, GError **error)
{
    return client->connected || adopt(client, client->never_start ? connect_to_running_daemon(error)
                                                                  : connect_or_start_daemon(error));
}

static bool lose(struct client *client, GError **error)
{
    client->lost = true;
    if (units_apply())
        return fail(error, ERR_UNREACHABLE, "the daemon closed the connection (see: subagentctl doctor)");
    return fail(error, ERR_UNREACHABLE, "the daemon closed the connection (see: %s/daemon.log)",
                path_state_dir());
}

static bool check_deadline(const struct client *client, GError **error)
{
    return !client->deadline || client_clock() < client->deadline ||
           fail(error, ERR_UNREACHABLE, "the daemon did not answer in time");
}

bool client_recover(struct client *client, GError **error)
{
    if (!client->lost || client->never_start)
        return false;
    client->lost = false;
    client_close(client);
    if (client_clock() - client->revived_at > SHORT_LIFE)
        client->revivals = 0;
    if (client->revivals == MAX_REVIVALS)
        return false;
    g_clear_error(error);
    for (int64_t until = client_clock() + (SECOND << client->revivals); client_clock() < until;) {
        g_usleep(RETRY_PAUSE_US);
        if (adopt(client, connect_to_daemon(NULL)))
            return true;
        if (!check_deadline(client, error))
            return false;
    }
    client->revivals++;
    client->revived_at = client_clock();
    return client_connect(client, error);
}

/* Blocks until the socket has `events`, `other` has its own, or the time has come. Takes in any input. */
static bool await(struct client *client, short events, int64_t until, struct pollfd *other, GError **error)
{
    if (client->deadline && (!until || client->deadline < until))
        until = client->deadline;
    struct pollfd fds[] = {{client->fd, events}, other ? *other : (struct pollfd){-1}};
    int64_t left = until - client_clock();
    if (poll(fds, 2, until ? (int)CLAMP(left, 0, INT_MAX) : -1) < 0 && errno != EINTR)
        return fail_errno(error, "cannot wait for the daemon");
    if (other)
        other->revents = fds[1].revents;
    if (fds[0].revents & ~POLLOUT)
        return lines_read(&client->input, client->fd) > 0 || lose(client, error);
    return check_deadline(client, error);
}

int64_t client_send(struct client *client, const char *method, json_object *params, GError **error)
{
    g_autofree char *request =
        g_strdup_printf("{\"jsonrpc\":\"2.0\",\"id\":%" PRId64 ",\"method\":\"%s\",\"params\":%s}\n",
                        ++client->last_id, method, params ? json_text(params) : "{}");
    json_object_put(params);
    size_t length = strlen(request);
    if (length > LIMIT_REQUEST)
        return fail(error, ERR_LIMIT, "the request is larger than the limit of %zu MiB", LIMIT_REQUEST / MIB);
    if (!client_connect(client, error))
        return 0;
    /* The daemon reads our requests only while we read its replies. */
    for (size_t done = 0; done < length;) {
        ssize_t count = send(client->fd, request + done, length - done, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EAGAIN)
            return lose(client, error);
        else if (!await(client, POLLIN | POLLOUT, 0, NULL, error))
            return 0;
    }
    return client->last_id;
}

/* `line` is valid until the next read, and NULL in the cases that client_next names. */
static bool read_line(struct client *client, int64_t until, struct pollfd *other, char **line, GError **error)
{
    size_t length;
    *line = NULL;
    for (bool polled = false;; polled = true) {
        enum line_result result = lines_next(&client->input, line, &length);
        if (result == LINE_TOO_LONG)
            return fail(error, ERR_LIMIT, "a reply is larger than the limit of %zu MiB", LIMIT_REPLY / MIB);
        if (result == LINE_OK ||
            (polled && ((other && other->revents) || (until && client_clock() >= until))))
            return true;
        if (!await(client, POLLIN, until, other, error))
            return false;
    }
}

bool client_next(struct client *client, int64_t until, struct pollfd *other, json_object **message,
                 GError **error)
{
    g_autofree char *held = g_queue_pop_head(&client->held);
    char *line = held;
    *message = NULL;
    if (other)
        other->revents = 0;
    if (!line && !read_line(client, until, other, &line, error))
        return false;
    return !line || (*message = json_parse(line, strlen(line), LIMIT_REQUEST_DEPTH, error));
}

static bool take_error(json_object *body, GError **error)
{
    const char *message = json_str(body, "message");
    return message ? fail(error, (enum error_code)json_int(body, "code"), "%s", message)
                   : fail(error, ERR_UNREACHABLE, "what answers on %s is not subagentd", path_socket());
}

json_object *client_result(json_object *reply, GError **error)
{
    json_object *result = json_get(reply, "result");
    if (!result)
        take_error(json_get(reply, "error"), error);
    return result;
}

void client_send_ahead(struct client *client, const char *method, json_object *params)
{
    client->ahead.id = client_send(client, method, params, NULL);
    client->ahead.method = client->ahead.id ? method : NULL;
    g_clear_pointer(&client->ahead.reply, g_free);
}

/* The parts of the reply are valid until the next read. Other messages are kept for later. */
static bool await_reply(struct client *client, int64_t id, struct span part[PARTS], GError **error)
{
    for (char *line; id && read_line(client, 0, NULL, &line, error);) {
        span_pick(line, part_names, part);
        bool is_reply = !part[METHOD].length;
        if (is_reply && (span_is_null(part[ID]) || span_int(part[ID]) == id))
            return true;
        if (is_reply && span_int(part[ID]) == client->ahead.id)
            client->ahead.reply = g_strdup(line);
        else
            g_queue_push_tail(&client->held, g_strdup(line));
    }
    return false;
}

/* The result is valid until the next read. */
static struct span call(struct client *client, const char *method, json_object *params, GError **error)
{
    bool sent = g_strcmp0(method, client->ahead.method) == 0;
    if (sent) {
        client->ahead.method = NULL;
        json_object_put(params);
    }
    struct span part[PARTS];
    if (sent && client->ahead.reply)
        span_pick(client->ahead.reply, part_names, part);
    else if (!await_reply(client, sent ? client->ahead.id : client_send(client, method, params, error), part,
                          error))
        return (struct span){0};
    if (!span_is_null(part[RESULT]))
        return part[RESULT];
    g_autoptr(json_object) body = span_load(part[ERROR]);
    take_error(body, error);
    return (struct span){0};
}

static bool take_raw(struct client *client, json_object *result, GError **error)
{
    size_t length = (size_t)CLAMP(json_int(result, "raw_bytes"), 0, (int64_t)LIMIT_REPLY);
    const char *bytes;
    if (!length)
        return true;
    while (!(bytes = lines_take(&client->input, length)))
        if (!await(client, POLLIN, 0, NULL, error))
            return false;
    json_set(result, "text", json_object_new_string_len(bytes, (int)length));
    json_object_object_del(result, "raw_bytes");
    return true;
}

json_object *client_call(struct client *client, const char *method, json_object *params, GError **error)
{
    struct span text = call(client, method, params, error);
    g_autoptr(json_object) result =
        text.at ? json_parse(text.at, text.length, LIMIT_REQUEST_DEPTH, error) : NULL;
    return result && take_raw(client, result, error) ? g_steal_pointer(&result) : NULL;
}

/* After a failure: whether there is a new connection to try on. If not, `cause` becomes the error. */
static bool may_retry(struct client *client, GError **cause, GError **error)
{
    if (client_recover(client, cause))
        return true;
    g_propagate_error(error, *cause);
    return false;
}

json_object *client_ask(struct client *client, const char *method, json_object *params, GError **error)
{
    GError *cause = NULL;
    json_object *result;
    do
        result = client_call(client, method, json_object_get(params), &cause);
    while (cause && may_retry(client, &cause, error));
    json_object_put(params);
    return result;
}

static struct span ask(struct client *client, const char *method, json_object *params, GError **error)
{
    GError *cause = NULL;
    struct span result;
    do
        result = call(client, method, json_object_get(params), &cause);
    while (cause && may_retry(client, &cause, error));
    json_object_put(params);
    return result;
}

char *client_ask_text(struct client *client, const char *method, json_object *params, GError **error)
{
    struct span result = ask(client, method, params, error);
    return g_strndup(result.at, result.length);
}

char *client_list(struct client *client, const char *noun, json_object *params, int64_t *seq, GError **error)
{
    g_autoptr(json_object) request = params ? params : json_object_new_object();
    g_autofree char *method = g_strconcat(noun, ".list", NULL), *plural = g_strconcat(noun, "s", NULL);
    g_autoptr(GString) all = g_string_new("[");
    for (bool first = true; first || json_get(request, "after"); first = false) {
        const char *page = ask(client, method, json_object_get(request), error).at;
        if (!page)
            return NULL;
        enum {
            ITEMS,
            NEXT,
            SEQ
        };
        struct span part[3];
        span_pick(page, (const char *const[]){plural, "next", "seq", NULL}, part);
        if (part[ITEMS].length > 2) {
            g_string_append(all, all->len > 1 ? "," : "");
            g_string_append_len(all, part[ITEMS].at + 1, (gssize)part[ITEMS].length - 2);
        }
        if (first && seq)
            *seq = span_int(part[SEQ]);
        json_set(request, "after", span_is_null(part[NEXT]) ? NULL : span_load(part[NEXT]));
    }
    return g_string_free(g_string_append_c(g_steal_pointer(&all), ']'), FALSE);
}
