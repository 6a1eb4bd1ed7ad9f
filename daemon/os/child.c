#include "daemon/os/child.h"

#include "common/env.h"
#include "common/file.h"
#include "common/runner.h"
#include "daemon/os/loop.h"
#include "daemon/os/service.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct child {
    pid_t pid;
    struct event *exited;
    child_exit_fn *on_exit;
    void *data;
};

struct capture {
    int out, err;
    struct child_result result;
    child_done_fn *on_done;
    void *data;
};

struct setup {
    bool dies_with_daemon;
    int umask;
};

static void in_child(void *data)
{
    const struct setup *setup = data;
    setsid();
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    if (setup->umask >= 0)
        umask((mode_t)setup->umask);
    if (setup->dies_with_daemon)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void reap(evutil_socket_t pidfd, short what, void *data)
{
    g_autofree struct child *child = data;
    int status = 0;
    waitpid(child->pid, &status, 0);
    event_free(child->exited);
    close(pidfd);
    if (child->on_exit)
        child->on_exit(status, child->data);
}

static pid_t spawn(const struct command *command, GError **error)
{
    g_auto(GStrv) env = command->env ? g_strdupv((char **)command->env) : env_without_markers(environ);
    if (g_getenv(RUNNER_SPARE_VARIABLE))
        env = g_environ_setenv(env, RUNNER_SPARE_VARIABLE, g_getenv(RUNNER_SPARE_VARIABLE), TRUE);
    struct setup setup = {command->dies_with_daemon, env_take_umask(&env)};
    const char *cwd = command->cwd ? command->cwd : "/";
    g_autofree char *program = env_find_program(env, cwd, command->argv[0], error);
    if (!program)
        return -1;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (command->survives_as)
        env = service_escape(command->survives_as, words, env);
    g_strv_builder_add(words, program);
    g_strv_builder_addv(words, (const char **)command->argv + 1);
    g_auto(GStrv) argv = g_strv_builder_end(words);

    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES |
                        (command->out ? 0 : G_SPAWN_STDOUT_TO_DEV_NULL) |
                        (command->err ? 0 : G_SPAWN_STDERR_TO_DEV_NULL);
    pid_t pid;
    return g_spawn_async_with_fds(cwd, argv, env, flags, in_child, &setup, &pid,
                                  command->in ? command->in : -1, command->out ? command->out : -1,
                                  command->err ? command->err : -1, error)
               ? pid
               : -1;
}

struct child *child_start(const struct command *command, child_exit_fn *on_exit, void *data, GError **error)
{
    pid_t pid = spawn(command, error);
    if (pid < 0)
        return NULL;
    int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0) {
        fail_errno(error, "cannot watch %s", command->argv[0]);
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
        return NULL;
    }
    struct child *child = g_new(struct child, 1);
    *child = (struct child){pid, event_new(loop_base(), pidfd, EV_READ, reap, child), on_exit, data};
    event_add(child->exited, NULL);
    return child;
}

void child_kill(struct child *child, int signal)
{
    kill(-child->pid, signal);
}

void child_disown(struct child *child)
{
    child->on_exit = NULL;
}

static void drain(int *fd, GString *into)
{
    char chunk[65536];
    ssize_t count;
    for (off_t at = 0; *fd >= 0 && (count = pread(*fd, chunk, sizeof chunk, at)) > 0; at += count)
        g_string_append_len(into, chunk, count);
    fd_close(fd);
}

static void report(void *data)
{
    g_autofree struct capture *capture = data;
    g_autoptr(GString) out = capture->result.out;
    g_autoptr(GString) err = capture->result.err;
    drain(&capture->out, out);
    drain(&capture->err, err);
    capture->on_done(&capture->result, capture->data);
}

static void captured_exit(int status, void *data)
{
    struct capture *capture = data;
    capture->result.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    report(capture);
}

struct child *child_run(const struct command *command, child_done_fn *on_done, void *data)
{
    /* Memory files, not pipes: a grandchild that keeps them open cannot hold the result back. */
    struct capture *capture = g_new(struct capture, 1);
    *capture = (struct capture){memfd_create("out", MFD_CLOEXEC),
                                memfd_create("err", MFD_CLOEXEC),
                                {127, g_string_new(NULL), g_string_new(NULL)},
                                on_done,
                                data};
    struct command captured = *command;
    captured.out = command->out ? command->out : capture->out;
    captured.err = command->err ? command->err : capture->err;

    g_autoptr(GError) error = NULL;
    struct child *child = NULL;
    if (capture->out < 0 || capture->err < 0)
        fail_errno(&error, "cannot run %s", command->argv[0]);
    else
        child = child_start(&captured, captured_exit, capture, &error);
    if (!child) {
        g_string_append(capture->result.err, error->message);
        loop_defer(report, capture);
    }
    return child;
}
