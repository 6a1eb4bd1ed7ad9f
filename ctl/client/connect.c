#include "ctl/client/connect.h"

#include "common/file.h"
#include "common/paths.h"
#include "common/runner.h"
#include "common/units.h"
#include "ctl/client/manager.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

enum {
    START_PATIENCE_US = 10 * G_USEC_PER_SEC,
    READY_FD = 3
};

static bool check_peer(int fd, GError **error)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == getuid())
        return true;
    fail(error, ERR_UNREACHABLE,
         "%s is served by another user; set XDG_RUNTIME_DIR to a directory of your own", path_socket());
    errno = EPERM;
    return false;
}

int connect_to_socket(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    auto_fd int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, (const struct sockaddr *)&address, sizeof address) == 0)
        return g_steal_fd(&fd);
    if (errno == ECONNREFUSED || errno == ECONNRESET)
        errno = ENOENT;
    return -1;
}

int connect_to_daemon(GError **error)
{
    auto_fd int fd = connect_to_socket(path_socket());
    if (fd >= 0)
        return check_peer(fd, error) ? g_steal_fd(&fd) : -1;
    int cause = errno;
    if (cause == ENOENT)
        fail(error, ERR_UNREACHABLE, "no daemon is listening on %s", path_socket());
    else if (cause == ENAMETOOLONG)
        fail(error, ERR_CONFIG, "%s is too long for a socket: the limit is %zu bytes", path_socket(),
             sizeof(struct sockaddr_un){0}.sun_path - 1);
    else
        fail(error, ERR_UNREACHABLE, "cannot connect to %s: %s", path_socket(), g_strerror(cause));
    errno = cause;
    return -1;
}

int connect_to_running_daemon(GError **error)
{
    if (!units_apply() || units_running_daemon())
        return connect_to_daemon(error);
    fail(error, ERR_UNREACHABLE, "no daemon is running");
    errno = ENOENT;
    return -1;
}

static void detach(void *unused)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    setsid();
}

/* The daemon serves every later caller, so it gets none of the first one's secrets. */
static char **daemon_environment(void)
{
    static const char kept[] =
        "^(HOME|PATH|USER|LOGNAME|SHELL|LANG|LC_\\w+|TZ|TMPDIR|XDG_\\w+|DISPLAY|XAUTHORITY|"
        "WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|SSH_AUTH_SOCK|LD_LIBRARY_PATH|"
        "G_DEBUG|G_SLICE|[A-Z]+SAN_OPTIONS)=";
    g_autoptr(GRegex) pattern = g_regex_new(kept, G_REGEX_RAW, 0, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **entry = environ; *entry; entry++)
        if (g_regex_match(pattern, *entry, 0, NULL))
            g_strv_builder_add(builder, *entry);
    /* We may be running inside an agent, whose descendants are ended with it. */
    char **env = g_environ_setenv(g_strv_builder_end(builder), RUNNER_SPARE_VARIABLE, path_state_dir(), TRUE);
    return g_getenv("SUBAGENT_SOCKET") ? g_environ_setenv(env, "SUBAGENT_SOCKET", path_socket(), TRUE) : env;
}

static bool launch(int log, int ready, GPid *pid, GError **error)
{
    g_autofree char *program = path_bin("subagentd");
    const char *argv[] = {program, "--ready-fd", "3", NULL};
    g_auto(GStrv) env = daemon_environment();
    g_autoptr(GError) cause = NULL;
    return g_spawn_async_with_pipes_and_fds("/", argv, (const char *const *)env, G_SPAWN_DO_NOT_REAP_CHILD,
                                            detach, NULL, -1, log, log, &ready, (const int[]){READY_FD}, 1,
                                            pid, NULL, NULL, NULL, &cause) ||
           fail(error, ERR_UNREACHABLE, "cannot start the daemon: %s", cause->message);
}

/* Returns once it listens. Fails with ERR_REFUSED if another daemon, starting or ending, has the lock. */
static bool start_daemon(GError **error)
{
    static GPid pid;
    if (pid > 0)
        waitpid(pid, NULL, WNOHANG);

    g_autofree char *log_path = g_build_filename(path_state_dir(), "daemon.log", NULL);
    auto_fd int log = open(log_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    int ends[2];
    if (log < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot start the daemon: cannot open %s", log_path);
    auto_fd int ours = ends[0];
    bool launched = launch(log, ends[1], &pid, error);
    close(ends[1]);
    if (!launched)
        return false;

    g_autofree char *message = fd_read(ours, "the daemon's message", 65536, NULL, error);
    if (!message)
        return false;
    auto_fd int probe = *message ? -1 : connect_to_daemon(NULL);
    if (probe >= 0)
        return true;
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, *message ? 0 : WNOHANG));
    if (!*message)
        return fail(error, ERR_UNREACHABLE, "the daemon ended as it started (see: %s)", log_path);
    int code = WEXITSTATUS(status);
    const char *reason = message + (g_str_has_prefix(message, "subagentd: ") ? strlen("subagentd: ") : 0);
    g_strchomp(message);
    return fail(error,
                code == EX_TEMPFAIL ? ERR_REFUSED
                : code == 2         ? ERR_CONFIG
                                    : ERR_FAILED,
                "cannot start the daemon: %s", reason);
}

/* The daemon's own lock is what keeps it single. This one spares a crowd of clients from starting losers. */
static bool start_in_turn(GError **error)
{
    if (manager_owns_socket())
        return manager_start_socket(error);
    if (!path_make_private(path_state_dir(), error))
        return false;
    auto_fd int lock = open(path_state_dir(), O_RDONLY | O_CLOEXEC);
    if (flock(lock, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return fail(error, ERR_REFUSED, "another subagentctl is starting the daemon");
    auto_fd int probe = connect_to_daemon(NULL);
    return probe >= 0 || start_daemon(error);
}

int connect_or_start_daemon(GError **error)
{
    int64_t deadline = g_get_monotonic_time() + START_PATIENCE_US;
    for (gulong pause = 1000;; pause = MIN(pause * 2, 100000)) {
        int fd = connect_to_daemon(NULL);
        if (fd >= 0)
            return fd;
        g_autoptr(GError) cause = NULL;
        if (errno != ENOENT || start_in_turn(&cause))
            return connect_to_daemon(error);
        if (error_code(cause) != ERR_REFUSED) {
            /* What ours lost to may be a daemon that someone has just started by hand. */
            fd = connect_to_daemon(NULL);
            if (fd < 0)
                g_propagate_error(error, g_steal_pointer(&cause));
            return fd;
        }
        if (g_get_monotonic_time() > deadline) {
            fail(error, ERR_UNREACHABLE, "%s, but nothing answers on %s", cause->message, path_socket());
            return -1;
        }
        g_usleep(pause);
    }
}
