#include "common/units.h"

#include "common/file.h"
#include "common/paths.h"

#include <fcntl.h>

bool units_apply(void)
{
    return path_socket_is_usual() && path_has_manager();
}

static char *mark_path(void)
{
    return g_build_filename(path_runtime_dir(), "running.lock", NULL);
}

void units_mark_running(void)
{
    g_autofree char *path = mark_path();
    /* The descriptor stays open, and so locked, for the life of the process. */
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK});
}

pid_t units_running_daemon(void)
{
    g_autofree char *path = mark_path();
    return file_lock_holder(path);
}
