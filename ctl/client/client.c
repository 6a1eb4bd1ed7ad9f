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

bool client_copy(struct client *client, size_t *left, FILE *stream, GError **error)
{
    do {
        const char *bytes;
        size_t count = lines_take(&client->input, *left, &bytes);
        fwrite(bytes, 1, count, stream);
        *left -= count;
    } while (*left && await(client, POLLIN, 0, NULL, error));
    return !*left;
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

/* The result is valid until the next read. */
static struct span call(struct client *client, const char *method, json_object *params, GError **error)
{
    int64_t id = client_send(client, method, params, error);
    for (char *line; id && read_line(client, 0, NULL, &line, error);) {
        enum {
            ID,
            METHOD,
            RESULT,
            ERROR
        };
        struct span part[4];
        span_pick(line, (const char *const[]){"id", "method", "result", "error", NULL}, part);
        if (part[METHOD].length || (!span_is_null(part[ID]) && span_int(part[ID]) != id)) {
            g_queue_push_tail(&client->held, g_strdup(line));
            continue;
        }
        if (!span_is_null(part[RESULT]))
            return part[RESULT];
        g_autoptr(json_object) body = span_load(part[ERROR]);
        take_error(body, error);
        break;
    }
    return (struct span){0};
}

static struct span ask(struct client *client, const char *method, json_object *params, GError **error)
{
    GError *cause = NULL;
    struct span result;
    do
        result = call(client, method, json_object_get(params), &cause);
    while (cause && client_recover(client, &cause));
    json_object_put(params);
    if (cause)
        g_propagate_error(error, cause);
    return result;
}

static json_object *load(struct span result, GError **error)
{
    return result.at ? json_parse(result.at, result.length, LIMIT_REQUEST_DEPTH, error) : NULL;
}

json_object *client_call(struct client *client, const char *method, json_object *params, GError **error)
{
    return load(call(client, method, params, error), error);
}

json_object *client_ask(struct client *client, const char *method, json_object *params, GError **error)
{
    return load(ask(client, method, params, error), error);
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
