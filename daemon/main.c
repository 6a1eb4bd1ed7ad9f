/* subagentd: starts each part in order, runs the loop, and leaves agents and jobs running when it ends. */
#include "common/file.h"
#include "common/paths.h"
#include "common/units.h"
#include "daemon/agent/recover.h"
#include "daemon/agent/retention.h"
#include "daemon/agent/tenure.h"
#include "daemon/api/headline.h"
#include "daemon/api/methods.h"
#include "daemon/api/server.h"
#include "daemon/config/config.h"
#include "daemon/events/notify.h"
#include "daemon/inspect/inspect.h"
#include "daemon/job/monitor.h"
#include "daemon/os/log.h"
#include "daemon/os/loop.h"
#include "daemon/os/service.h"
#include "daemon/store/store.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sysexits.h>
#include <unistd.h>

static int ready_fd = -1;
static gboolean show_version, as_service;
static char *subject;

static bool parse_options(int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"ready-fd", 0, 0, G_OPTION_ARG_INT, &ready_fd,
         "Close this descriptor once listening, or write the reason for failing to it", "FD"},
        {"service", 0, 0, G_OPTION_ARG_NONE, &as_service,
         "Run as " UNIT_SERVICE ": keep tmux, agents and jobs out of its cgroup"},
        {"inspect", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &subject},
        {"version", 0, 0, G_OPTION_ARG_NONE, &show_version, "Print the version"},
        {0},
    };
    g_autoptr(GOptionContext) options = g_option_context_new("- supervise coding agents and background jobs");
    g_option_context_set_description(options,
                                     "Stays in the foreground. subagentctl starts it when needed.\n");
    g_option_context_add_main_entries(options, entries, NULL);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse(options, &argc, &argv, &cause))
        return fail(error, ERR_USAGE, "%s", cause->message);
    return argc == 1 || fail(error, ERR_USAGE, "unexpected argument \"%s\" (see: subagentd --help)", argv[1]);
}

static void prepare_process(void)
{
    /* Fixed thresholds make glibc give large buffers back, which it otherwise learns to keep. */
    mallopt(M_MMAP_THRESHOLD, 256 * 1024);
    mallopt(M_TRIM_THRESHOLD, 512 * 1024);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, 16384));
        setrlimit(RLIMIT_NOFILE, &files);
    }
    if (ready_fd >= 0)
        fcntl(ready_fd, F_SETFD, FD_CLOEXEC);
}

static void on_terminate(evutil_socket_t signal, short what, void *data)
{
    event_base_loopbreak(loop_base());
}

static void on_hangup(evutil_socket_t signal, short what, void *data)
{
    daemon_reload(NULL);
}

static void on_signal(int signal, event_callback_fn handler)
{
    evsignal_add(evsignal_new(loop_base(), signal, handler, NULL), NULL);
}

static bool start(GError **error)
{
    on_signal(SIGTERM, on_terminate);
    on_signal(SIGINT, on_terminate);
    on_signal(SIGHUP, on_hangup);
    if (!path_make_private(path_state_dir(), error) || !tenure_begin(error) || !config_load(error) ||
        !path_make_private(path_runtime_dir(), error) || !store_open(path_database(), error) ||
        !tenure_confirm(error))
        return false;
    notify_start();
    monitor_start();
    retention_start();
    return recover_agents(error) && server_start(error);
}

static int give_up(const GError *error)
{
    if (service_socket() >= 0) {
        log_error("%s", error->message);
        service_set_status(error->message);
        server_turn_away(error);
    } else {
        dprintf(ready_fd >= 0 ? ready_fd : STDERR_FILENO, "subagentd: %s\n", error->message);
    }
    return error_code(error) == ERR_REFUSED ? EX_TEMPFAIL : error_exit_status(error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (!parse_options(argc, argv, &error))
        return give_up(error);
    if (show_version)
        return puts("subagentd " SUBAGENT_VERSION) < 0;
    if (subject)
        return inspect(subject, &error) ? 0 : give_up(error);
    service_init(as_service);
    prepare_process();
    if (!start(&error))
        return give_up(error);
    fd_close(&ready_fd);
    headline_start();
    service_ready();
    log_info("subagentd %s is listening on %s", SUBAGENT_VERSION, path_socket());

    event_base_dispatch(loop_base());

    service_stopping();
    store_close();
    server_stop();
    return 0;
}
