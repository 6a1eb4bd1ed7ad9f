#include "daemon/agent/tenure.h"

#include "common/file.h"
#include "common/json.h"
#include "common/limits.h"
#include "common/paths.h"
#include "common/units.h"
#include "daemon/agent/recover.h"
#include "daemon/os/log.h"
#include "daemon/os/service.h"
#include "daemon/tmux/control.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* Closing any other descriptor of the file would release the lock, so all goes through this one. */
static int lock = -1;

/* The bytes of the file that are locked. */
enum {
    OWNING,
    SERVING
};

static struct flock byte(off_t which, short type)
{
    return (struct flock){.l_type = type, .l_start = which, .l_len = 1};
}

static json_object *read_note(void)
{
    g_autofree char *text = fd_read(lock, "the lock file", MIB, NULL, NULL);
    return text && *text ? json_parse(text, strlen(text), LIMIT_REQUEST_DEPTH, NULL) : NULL;
}

/* A daemon from before the socket unit started has lost its socket to that. Its agents go on with us. */
static void take_over(void)
{
    pid_t former = service_is_managed() ? units_running_daemon() : 0;
    if (former <= 0)
        return;
    log_info("taking over from process %d", former);
    kill(former, SIGTERM);
    for (int tries = 0; tries < 1000 && units_running_daemon() == former; tries++)
        g_usleep(10000);
}

static bool name_owner(GError **error)
{
    struct flock serving = byte(SERVING, F_WRLCK);
    if (fcntl(lock, F_GETLK, &serving) < 0 || serving.l_type == F_UNLCK)
        return fail(error, ERR_REFUSED, "another subagentd is starting or ending in %s", path_state_dir());
    g_autoptr(json_object) note = read_note();
    const char *theirs = json_str(note, "socket");
    if (theirs && access(theirs, F_OK) == 0)
        return fail(error, ERR_CONFIG, "another subagentd is using %s (reach it with SUBAGENT_SOCKET=%s)",
                    path_state_dir(), theirs);
    return fail(error, ERR_CONFIG,
                "another subagentd is using %s, and has lost its socket; end its process, %d",
                path_state_dir(), serving.l_pid);
}

bool tenure_begin(GError **error)
{
    take_over();
    g_autofree char *path = g_build_filename(path_state_dir(), "daemon.lock", NULL);
    lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    struct flock owning = byte(OWNING, F_WRLCK);
    if (lock >= 0 && fcntl(lock, F_SETLK, &owning) == 0)
        return true;
    if (lock < 0 || (errno != EAGAIN && errno != EACCES))
        return fail_errno(error, "cannot lock %s", path);
    return name_owner(error);
}

void tenure_set_serving(bool serving)
{
    struct flock range = byte(SERVING, serving ? F_WRLCK : F_UNLCK);
    fcntl(lock, F_SETLK, &range);
}

static bool strands_agents(const char *former_tmux)
{
    if (path_socket_is_usual() || !former_tmux || g_str_equal(former_tmux, tmux_socket()) ||
        access(former_tmux, F_OK) < 0)
        return false;
    g_auto(GStrv) ids = recover_live_ids();
    return *ids;
}

bool tenure_confirm(GError **error)
{
    g_autoptr(json_object) former = read_note();
    if (strands_agents(json_str(former, "tmux")))
        return fail(error, ERR_CONFIG,
                    "%s has open agents of the daemon on %s; for a private daemon, set XDG_STATE_HOME too",
                    path_state_dir(), json_str(former, "socket"));
    g_autoptr(json_object) note = json_object_new_object();
    json_set_str(note, "socket", path_socket());
    json_set_str(note, "tmux", tmux_socket());
    const char *text = json_text(note);
    /* On a full disk we still serve. */
    if (pwrite(lock, text, strlen(text), 0) < 0 || ftruncate(lock, (off_t)strlen(text)) < 0)
        log_warning("cannot write to the lock file: %s", g_strerror(errno));
    return true;
}
