#include "daemon/api/server.h"

#include "common/file.h"
#include "common/limits.h"
#include "common/lines.h"
#include "common/paths.h"
#include "common/units.h"
#include "daemon/agent/tenure.h"
#include "daemon/api/call.h"
#include "daemon/api/connection.h"
#include "daemon/os/log.h"
#include "daemon/os/loop.h"
#include "daemon/os/service.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

static int listener = -1;
static ino_t own_inode; /* of the socket file, if we made it */
static struct event *acceptable, *retry;

static bool is_our_user(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == getuid();
}

static ino_t socket_inode(void)
{
    struct stat st;
    return lstat(path_socket(), &st) == 0 ? st.st_ino : 0;
}

static void on_acceptable(evutil_socket_t unused, short what, void *data)
{
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0 && (errno == EMFILE || errno == ENFILE)) {
        log_error("cannot accept a client: %s; it waits until a descriptor is free", g_strerror(errno));
        event_del(acceptable);
        timer_set(retry, 100);
        return;
    }
    event_add(acceptable, NULL);
    if (fd < 0)
        return;
    if (is_our_user(fd)) {
        connection_open(fd);
    } else {
        log_warning("refused a client of another user");
        close(fd);
    }
}

/* A child that a killed daemon had just forked keeps its socket open, until that child runs its program. */
static bool is_served(const struct sockaddr_un *address)
{
    auto_fd int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connect(probe, (const struct sockaddr *)address, sizeof *address) < 0)
        return errno != ECONNREFUSED;
    struct ucred peer = {0};
    getsockopt(probe, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    auto_fd int process = (int)syscall(SYS_pidfd_open, peer.pid, 0);
    return process < 0 ? errno != ESRCH : poll(&(struct pollfd){process, POLLIN}, 1, 0) <= 0;
}

static bool remove_stale(const struct sockaddr_un *address, GError **error)
{
    struct stat st;
    if (lstat(address->sun_path, &st) < 0)
        return true;
    if (!S_ISSOCK(st.st_mode))
        return fail(error, ERR_CONFIG, "%s exists and is not a socket", address->sun_path);
    if (is_served(address))
        return fail(error, ERR_CONFIG, "%s is in use by %s", address->sun_path,
                    units_apply() ? UNIT_SOCKET ", or by a daemon with another state directory"
                                  : "a daemon with another state directory");
    unlink(address->sun_path);
    return true;
}

static bool listen_at(const char *path, GError **error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
        return fail(error, ERR_CONFIG, "%s is too long for a socket: the limit is %zu bytes", path,
                    sizeof address.sun_path - 1);
    if (!remove_stale(&address, error))
        return false;
    listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0 || fchmod(listener, 0600) < 0 ||
        bind(listener, (const struct sockaddr *)&address, sizeof address) < 0 ||
        listen(listener, SOMAXCONN) < 0)
        return fail_errno(error, "cannot listen on %s", path);
    own_inode = socket_inode();
    return true;
}

static bool adopt(int fd, GError **error)
{
    listener = fd;
    return sd_is_socket_unix(fd, SOCK_STREAM, 1, path_socket(), 0) > 0 ||
           fail(error, ERR_CONFIG, "the socket that systemd passed is not %s", path_socket());
}

bool server_start(GError **error)
{
    if (!(service_socket() >= 0 ? adopt(service_socket(), error) : listen_at(path_socket(), error)))
        return false;
    tenure_set_serving(true);
    if (units_apply())
        units_mark_running();
    acceptable = event_new(loop_base(), listener, EV_READ | EV_PERSIST, on_acceptable, NULL);
    retry = evtimer_new(loop_base(), on_acceptable, NULL);
    event_add(acceptable, NULL);
    return true;
}

void server_stop(void)
{
    tenure_set_serving(false);
    event_free(acceptable);
    event_free(retry);
    /* systemd may have put its own in the place of ours. */
    if (own_inode && own_inode == socket_inode())
        unlink(path_socket());
    fd_close(&listener);
    connection_close_all();
}

static void turn_away(int fd, const GError *reason)
{
    const struct timeval patience = {.tv_sec = 1};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    g_auto(lines_t) input = {.limit = LIMIT_REQUEST};
    char *line = NULL;
    size_t length = 0;
    enum line_result result;
    while (!(result = lines_next(&input, &line, &length)) && lines_read(&input, fd) > 0)
        continue;
    g_autoptr(json_object) request =
        result == LINE_OK ? json_parse(line, length, LIMIT_REQUEST_DEPTH, NULL) : NULL;
    g_autofree char *reply = call_error_line(json_get(request, "id"), reason);
    send(fd, reply, strlen(reply), MSG_DONTWAIT);
}

void server_turn_away(const GError *reason)
{
    g_autoptr(GError) error = NULL;
    fail(&error, error_code(reason), "cannot start the daemon: %s", reason->message);
    for (int fd; (fd = accept4(service_socket(), NULL, NULL, SOCK_CLOEXEC)) >= 0; close(fd))
        if (is_our_user(fd))
            turn_away(fd, error);
}
