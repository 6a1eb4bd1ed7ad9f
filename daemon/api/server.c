#include "daemon/api/server.h"

#include "common/file.h"
#include "common/paths.h"
#include "daemon/api/connection.h"
#include "daemon/os/log.h"
#include "daemon/os/loop.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static int listener = -1;
static struct event *acceptable, *retry;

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
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == getuid()) {
        connection_open(fd);
    } else {
        log_warning("refused a client of another user");
        close(fd);
    }
}

static bool remove_stale(const struct sockaddr_un *address, GError **error)
{
    struct stat st;
    if (lstat(address->sun_path, &st) < 0)
        return true;
    if (!S_ISSOCK(st.st_mode))
        return fail(error, ERR_CONFIG, "%s exists and is not a socket", address->sun_path);
    auto_fd int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connect(probe, (const struct sockaddr *)address, sizeof *address) == 0 || errno != ECONNREFUSED)
        return fail(error, ERR_CONFIG, "%s is in use by a daemon with another state directory",
                    address->sun_path);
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
    return true;
}

bool server_start(GError **error)
{
    if (!listen_at(path_socket(), error))
        return false;
    acceptable = event_new(loop_base(), listener, EV_READ | EV_PERSIST, on_acceptable, NULL);
    retry = evtimer_new(loop_base(), on_acceptable, NULL);
    event_add(acceptable, NULL);
    return true;
}

void server_stop(void)
{
    event_free(acceptable);
    event_free(retry);
    unlink(path_socket());
    fd_close(&listener);
    connection_close_all();
}
