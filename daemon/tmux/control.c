#include "daemon/tmux/control.h"

#include "common/env.h"
#include "common/file.h"
#include "common/limits.h"
#include "common/lines.h"
#include "common/paths.h"
#include "common/schema.h"
#include "common/text.h"
#include "daemon/os/child.h"
#include "daemon/os/loop.h"
#include "daemon/os/service.h"
#include "daemon/tmux/protocol.h"

#include <errno.h>
#include <event2/buffer.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct request {
    tmux_reply_fn *on_reply;
    void *data;
};

static struct {
    bool active, attached;
    int fd;
    struct child *client;
    struct event *readable, *writable;
    struct evbuffer *output;
    struct lines input;
    struct tmux_parser parser;
    GQueue requests;
    char *complaint;
} control;

const char *tmux_socket(void)
{
    static char *path;
    if (!path)
        path = g_build_filename(path_runtime_dir(), "tmux.sock", NULL);
    return path;
}

char *tmux_program(GError **error)
{
    return env_find_program(environ, "/", "tmux", error);
}

bool tmux_may_exist(void)
{
    return control.active || access(tmux_socket(), F_OK) == 0;
}

static void disconnect(void *unused)
{
    if (control.client) {
        child_disown(control.client);
        child_kill(control.client, SIGKILL);
    }
    const char *cause = control.parser.error ? control.parser.error : control.complaint;
    g_autofree char *error = g_strdup(cause ? cause : "the connection to the server was lost");
    GQueue unanswered = control.requests;
    g_clear_pointer(&control.readable, event_free);
    g_clear_pointer(&control.writable, event_free);
    evbuffer_free(control.output);
    lines_clear(&control.input);
    tmux_parser_reset(&control.parser);
    g_free((char *)control.parser.fence);
    g_free(control.complaint);
    fd_close(&control.fd);
    memset(&control, 0, sizeof control);

    for (struct request *request; (request = g_queue_pop_head(&unanswered)); g_free(request))
        if (request->on_reply)
            request->on_reply(&(struct tmux_reply){.error = error}, request->data);
}

static void flush(evutil_socket_t fd, short what, void *data)
{
    /* tmux would run commands that arrive early before the client has a session. */
    if (!control.attached)
        return;
    bool broken = evbuffer_write(control.output, control.fd) < 0 && errno != EAGAIN;
    if (!broken && evbuffer_get_length(control.output))
        event_add(control.writable, NULL);
}

static void deliver_reply(void)
{
    g_autofree struct request *request = g_queue_pop_head(&control.requests);
    GPtrArray *blocks = control.parser.blocks;
    if (request && request->on_reply)
        request->on_reply(&(struct tmux_reply){control.parser.error, (char **)blocks->pdata, blocks->len},
                          request->data);
    tmux_parser_reset(&control.parser);
}

/* Returns whether the connection is still there. */
static bool receive(void)
{
    ssize_t count = lines_read(&control.input, control.fd);
    bool open = count > 0 || (count < 0 && errno == EAGAIN);
    char *line;
    size_t length;
    for (enum line_result result; (result = lines_next(&control.input, &line, &length));) {
        enum tmux_token token = result == LINE_OK ? tmux_parse(&control.parser, line) : TMUX_MORE;
        if (token == TMUX_REPLY) {
            deliver_reply();
        } else if (token == TMUX_NOISE) {
            text_set(&control.complaint, line);
        } else if (token == TMUX_ATTACHED && !control.attached) {
            control.attached = true;
            flush(control.fd, 0, NULL);
        }
    }
    return open;
}

static void on_readable(evutil_socket_t fd, short what, void *data)
{
    if (!receive())
        disconnect(NULL);
}

static void on_client_exit(int status, void *data)
{
    control.client = NULL;
    receive();
    disconnect(NULL);
}

/*
 * The server outlives us and passes its environment to every pane, so it gets nothing that could be a secret.
 */
static char **server_environment(void)
{
    char **env = g_new0(char *, 1);
    for (const char *const *name = CHOICES("HOME", "PATH", "USER", "SHELL", "LANG", "XDG_CONFIG_HOME",
                                           "TERMINFO", "TERMINFO_DIRS", "ASAN_OPTIONS", "UBSAN_OPTIONS");
         *name; name++)
        if (g_getenv(*name))
            env = g_environ_setenv(env, *name, g_getenv(*name), TRUE);
    return env;
}

static bool start_client(GError **error)
{
    int pair[2];
    if (!path_make_private(path_runtime_dir(), error))
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return fail_errno(error, "cannot make a socket");
    auto_fd int theirs = pair[1];
    control.fd = pair[0];
    evutil_make_socket_nonblocking(control.fd);

    /* The client needs a session to stay in. Its one pane dies at once, and remains. */
    g_autofree char *conf = path_packaged("tmux.conf");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) env = service_start_tmux(words, server_environment());
    /* With -N it cannot start a server in the service's cgroup, whatever has become of the unit's. */
    g_strv_builder_add_many(words, "tmux", service_is_managed() ? "-uN" : "-u", "-S", tmux_socket(), "-f",
                            conf, "-C", "new-session", "-A", "-s", "_subagentd", "-f",
                            "no-output,ignore-size", "true", "placeholder", NULL);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    struct command command = {
        .argv = (const char *const *)argv,
        .env = env,
        .in = theirs,
        .out = theirs,
        .err = theirs,
        .dies_with_daemon = true,
    };
    return (control.client = child_start(&command, on_client_exit, NULL, error));
}

static void connect_client(void)
{
    control.active = true;
    control.fd = -1;
    control.output = evbuffer_new();
    control.input.limit = MIB;
    control.parser.fence = g_uuid_string_random();

    g_autoptr(GError) error = NULL;
    if (!start_client(&error)) {
        control.complaint = g_strdup(error->message);
        loop_defer(disconnect, NULL);
        return;
    }
    control.readable = event_new(loop_base(), control.fd, EV_READ | EV_PERSIST, on_readable, NULL);
    control.writable = event_new(loop_base(), control.fd, EV_WRITE, flush, NULL);
    event_add(control.readable, NULL);
}

void tmux_send(const char *commands, tmux_reply_fn *on_reply, void *data)
{
    if (!control.active)
        connect_client();
    g_queue_push_tail(&control.requests,
                      g_memdup2(&(struct request){on_reply, data}, sizeof(struct request)));
    evbuffer_add(control.output, commands, strlen(commands));
    evbuffer_add_printf(control.output, "\ndisplay -p -t _subagentd: %s\n", control.parser.fence);
    flush(control.fd, 0, NULL);
}
