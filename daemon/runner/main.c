/* The runner: starts one program, outlives the daemon, ends all that the program left, and records how it
 * ended. */
#include "common/env.h"
#include "common/file.h"
#include "common/journal.h"
#include "common/limits.h"
#include "common/runner.h"
#include "common/schema.h"
#include "daemon/runner/descendants.h"
#include "daemon/runner/output.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_MS = 2000,
    RECHECK_MS = 20,
    STRAY_RECHECK_MS = 200
};

struct run {
    const char *dir;
    int64_t launch;
    pid_t pid;
    int status;
    bool exited, childless;
    const char *cause;
    int64_t kill_at; /* 0 until the end has begun */
    struct output output;
};

/* Returns NULL if another runner or the daemon took the launch file first. */
static json_object *claim(const char *dir, const char *path, int *held)
{
    g_autofree char *lock_path = g_build_filename(dir, RUNNER_LOCK_FILE, NULL);
    int lock = *held = open(lock_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0)
        err(1, "%s", lock_path);
    while (fcntl(lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0) {
        if (access(path, F_OK) < 0)
            return NULL;
        g_usleep(2000);
    }
    g_autofree char *text = file_read(path, 2 * LIMIT_REQUEST, NULL, NULL);
    return text && unlink(path) == 0 ? json_load(text) : NULL;
}

G_NORETURN static void become_program(json_object *launch, int gate, int out)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(0, 0);
    tcsetpgrp(STDIN_FILENO, getpid());
    if (out >= 0 && (dup2(out, STDOUT_FILENO) < 0 || dup2(out, STDERR_FILENO) < 0))
        err(126, "dup2");
    const char *input = json_str(launch, "input"), *cwd = json_str(launch, "cwd");
    if (input && dup2(open(input, O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0)
        err(126, "cannot read %s", input);
    if (chdir(cwd) < 0)
        err(126, "cannot enter %s", cwd);

    /* The terminal is tmux's, but TMUX is held back: with it, an agent's own `tmux kill-server` would end
     * them all. */
    char **argv = json_to_strv(json_get(launch, "argv")), **env = json_to_strv(json_get(launch, "env"));
    for (const char *const *name = CHOICES("TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION"); *name; name++)
        if (g_getenv("TMUX_PANE") && g_getenv(*name))
            env = g_environ_setenv(env, *name, g_getenv(*name), TRUE);
    env_adopt_umask(&env);

    char go;
    if (read(gate, &go, 1) != 1)
        _exit(126);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvpe(argv[0], argv, env);
    err(errno == ENOENT ? 127 : 126, "cannot run %s", argv[0]);
}

static void record(struct run *run, const char *event, json_object *fields)
{
    g_autoptr(GError) error = NULL;
    if (!journal_append(run->dir, run->launch, event, fields, &error))
        errx(1, "%s", error->message);
    json_object_put(fields);
}

static void start(struct run *run, json_object *launch)
{
    int gate[2], out[2] = {-1, -1};
    const char *output = json_str(launch, "output");
    if (pipe2(gate, O_CLOEXEC) < 0 || (output && pipe2(out, O_CLOEXEC) < 0))
        err(1, "pipe");
    if (output) {
        if ((run->output.file = open(output, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600)) < 0)
            err(1, "%s", output);
        run->output.size = lseek(run->output.file, 0, SEEK_END);
        fcntl(out[0], F_SETFL, O_NONBLOCK);
        /* Opened anew, since the program shares the flags of our standard output. */
        run->output.terminal =
            isatty(STDOUT_FILENO) ? open("/dev/tty", O_WRONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    }
    run->output.pipe = out[0];
    if ((run->pid = fork()) < 0)
        err(1, "fork");
    if (run->pid == 0) {
        close(gate[1]);
        become_program(launch, gate[0], out[1]);
    }
    fd_close(&out[1]);
    close(gate[0]);

    /* The program waits at the gate for this record, so a journal without it proves that nothing ran. */
    json_object *fields = json_object_new_object();
    json_set_int(fields, "pid", run->pid);
    if (g_getenv("TMUX_PANE")) {
        json_set_str(fields, "pane", g_getenv("TMUX_PANE"));
        json_set_int(fields, "server", getppid());
    }
    record(run, "start", fields);
    fd_write(gate[1], "", 1);
    close(gate[1]);
}

static void begin_end(struct run *run, const char *cause)
{
    if (run->kill_at)
        return;
    run->cause = cause;
    run->kill_at = g_get_monotonic_time() / 1000 + GRACE_MS;
    descendants_signal(run->dir, SIGTERM);
}

static void reap(struct run *run)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0) {
        if (pid != run->pid)
            continue;
        /* There is no shell to come back to after Ctrl-Z. */
        if (WIFSTOPPED(status) && WSTOPSIG(status) == SIGTSTP)
            kill(-pid, SIGCONT);
        if (!WIFSTOPPED(status)) {
            run->status = status;
            run->exited = true;
        }
    }
    run->childless = pid < 0;
}

static void take_signal(struct run *run, int signals)
{
    struct signalfd_siginfo info;
    while (read(signals, &info, sizeof info) > 0) {
        if (info.ssi_signo == SIGHUP)
            begin_end(run, "hangup");
        if (info.ssi_signo == SIGTERM)
            begin_end(run, "asked");
        if (info.ssi_signo == RUNNER_KILL_SIGNAL) {
            run->cause = "asked";
            run->kill_at = 1;
        }
    }
    reap(run);
}

static void supervise(struct run *run, int signals)
{
    while (!run->childless) {
        if (run->exited)
            begin_end(run, NULL);
        if (run->kill_at) {
            bool overdue = g_get_monotonic_time() / 1000 >= run->kill_at;
            if (descendants_signal(run->dir, overdue ? SIGKILL : 0) == 0 && run->exited)
                break;
        }
        struct pollfd ready[] = {{signals, POLLIN}, {run->output.pipe, POLLIN}};
        poll(ready, 2, run->kill_at ? RECHECK_MS : -1);
        if (ready[1].revents)
            output_copy(&run->output);
        if (ready[0].revents)
            take_signal(run, signals);
    }
    while (output_copy(&run->output))
        continue;
}

static int end_strays(const char *dir, const char *launch)
{
    int left = descendants_signal_strays(dir, launch, SIGTERM);
    for (int waited = 0; left && waited < 2 * GRACE_MS; waited += STRAY_RECHECK_MS) {
        g_usleep(STRAY_RECHECK_MS * 1000UL);
        left = descendants_signal_strays(dir, launch, waited >= GRACE_MS ? SIGKILL : 0);
    }
    return left > 0;
}

int main(int argc, char **argv)
{
    if (argc == 4 && g_str_equal(argv[1], "--strays"))
        return end_strays(argv[2], argv[3]);
    if (argc != 3)
        errx(2, "usage: runner AGENT_DIR LAUNCH_FILE | --strays AGENT_DIR LAUNCH");
    sigset_t handled;
    sigemptyset(&handled);
    const int numbers[] = {SIGCHLD, SIGHUP, SIGTERM, RUNNER_KILL_SIGNAL, SIGINT, SIGQUIT, SIGTTOU, SIGPIPE};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&handled, numbers[i]);
    sigprocmask(SIG_BLOCK, &handled, NULL);
    int signals = signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC);
    if (signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        err(1, "cannot supervise");

    int lock;
    json_object *launch = claim(argv[1], argv[2], &lock);
    if (!launch)
        return 0;
    struct run run = {.dir = argv[1], .launch = json_int(launch, "launch")};
    bool only_on_screen = !json_str(launch, "output");
    start(&run, launch);
    json_object_put(launch);
    supervise(&run, signals);
    /* The daemon reads the program's last words from the screen as soon as it learns of the exit. */
    if (only_on_screen && !run.cause)
        output_await_screen();

    json_object *fields = json_object_new_object();
    if (WIFEXITED(run.status))
        json_set_int(fields, "code", WEXITSTATUS(run.status));
    else
        json_set_int(fields, "signal", WTERMSIG(run.status));
    if (run.cause)
        json_set_str(fields, "cause", run.cause);
    record(&run, "exit", fields);
    if (!run.cause) {
        close(lock);
        g_usleep(RUNNER_COURTESY_MS * 1000UL);
    }
    /* The window closes now, and the SIGCONT of that hangup can deadlock a sanitizer's exit handler. */
    _exit(0);
}
