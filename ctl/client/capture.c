#include "ctl/client/capture.h"

#include "common/file.h"
#include "common/limits.h"
#include "common/paths.h"
#include "common/schema.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct capture capture_start(const char *const *argv)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "timeout", "--signal=KILL", "20", NULL);
    g_strv_builder_addv(builder, (const char **)argv);
    g_auto(GStrv) limited = g_strv_builder_end(builder);
    struct capture running = {0, memfd_create("out", MFD_CLOEXEC), memfd_create("err", MFD_CLOEXEC)};
    if (running.out >= 0 && running.err >= 0)
        g_spawn_async_with_fds(NULL, limited, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH, NULL,
                               NULL, &running.pid, -1, running.out, running.err, NULL);
    return running;
}

static char *read_back(int fd, GError **error)
{
    lseek(fd, 0, SEEK_SET);
    char *text = fd_read(fd, "its output", 64 * MIB, NULL, error);
    return text ? g_strchomp(text) : NULL;
}

char *capture_finish(struct capture running, GError **error)
{
    auto_fd int out = running.out;
    auto_fd int err = running.err;
    int status = 0;
    if (!running.pid || TEMP_FAILURE_RETRY(waitpid(running.pid, &status, 0)) < 0) {
        fail(error, ERR_FAILED, "it cannot be run; is timeout(1) on the PATH?");
        return NULL;
    }
    if (status == 0)
        return read_back(out, error);
    g_autofree char *said = read_back(err, NULL);
    if (said && *said)
        fail(error, ERR_FAILED, "%s", said);
    else if (WIFEXITED(status))
        fail(error, ERR_FAILED, "it exited with status %d", WEXITSTATUS(status));
    else
        fail(error, ERR_FAILED, "it hung or crashed");
    return NULL;
}

char *capture(const char *const *argv, GError **error)
{
    return capture_finish(capture_start(argv), error);
}

json_object *capture_inspection(const char *subject, GError **error)
{
    g_autofree char *daemon = path_bin("subagentd");
    g_autofree char *text = capture(CHOICES(daemon, "--inspect", subject), error);
    return text ? json_parse(text, strlen(text), LIMIT_REQUEST_DEPTH, error) : NULL;
}
