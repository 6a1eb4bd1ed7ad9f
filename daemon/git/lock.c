#include "daemon/git/lock.h"

#include "common/paths.h"
#include "daemon/git/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Each name has one byte of one file, so there are no lock files to clear away. */
static struct flock control_lock(const char *name, int command, short type)
{
    static int fd = -1;
    const char *path = format("%s/worktrees.lock", path_state_dir());
    if (fd < 0)
        fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    char *digest = keep(g_compute_checksum_for_string(G_CHECKSUM_SHA1, name, -1));
    digest[sizeof(off_t) * 2 - 1] = '\0';
    struct flock range = {.l_type = type, .l_start = (off_t)g_ascii_strtoll(digest, NULL, 16), .l_len = 1};
    if (fd < 0 || TEMP_FAILURE_RETRY(fcntl(fd, command, &range)) < 0)
        die_errno("lock", path);
    return range;
}

void lock(const char *name)
{
    control_lock(name, F_SETLKW, F_WRLCK);
}

void unlock(const char *name)
{
    control_lock(name, F_SETLKW, F_UNLCK);
}

pid_t lock_holder(const char *name)
{
    struct flock range = control_lock(name, F_GETLK, F_WRLCK);
    return range.l_type == F_UNLCK ? 0 : MAX(range.l_pid, 0);
}
