#include "daemon/os/service.h"

#include "common/env.h"
#include "common/units.h"
#include "daemon/os/loop.h"

#include <systemd/sd-daemon.h>
#include <unistd.h>

#define MANAGER_VARIABLE "XDG_RUNTIME_DIR"

static bool is_managed;
static int passed_socket = -1;

void service_init(bool managed)
{
    is_managed = managed;
    if (sd_listen_fds(true) > 0) {
        passed_socket = SD_LISTEN_FDS_START;
        evutil_make_socket_nonblocking(passed_socket);
    }
}

bool service_is_managed(void)
{
    return is_managed;
}

int service_socket(void)
{
    return passed_socket;
}

static void feed_watchdog(evutil_socket_t fd, short what, void *data)
{
    sd_notify(false, "WATCHDOG=1");
}

void service_ready(void)
{
    sd_notify(false, "READY=1");
    uint64_t limit_us;
    if (sd_watchdog_enabled(false, &limit_us) > 0)
        timer_set(event_new(loop_base(), -1, EV_PERSIST, feed_watchdog, NULL), (int64_t)limit_us / 2000);
}

void service_stopping(void)
{
    sd_notify(false, "STOPPING=1");
}

bool service_wants_status(void)
{
    return g_getenv("NOTIFY_SOCKET");
}

void service_set_status(const char *line)
{
    sd_notifyf(false, "STATUS=%s", line);
}

/* systemd's tools find the manager through this variable. */
static char **reach_manager(char **env)
{
    return g_environ_setenv(env, MANAGER_VARIABLE, g_get_user_runtime_dir(), TRUE);
}

char **service_escape(const char *kind, GStrvBuilder *argv, char **env)
{
    if (!is_managed)
        return env;
    /* By our PATH, not by that of the client whose environment this is. */
    g_autofree char *program = env_find_program(environ, "/", "systemd-run", NULL);
    g_autofree char *unit = g_strdup_printf("--unit=subagentd-%s-%08x", kind, g_random_int());
    g_autofree char *description = g_strdup_printf("--description=subagentd %s", kind);
    g_strv_builder_add_many(argv, program ? program : "systemd-run", "--user", "--scope", "--quiet",
                            "--collect", unit, description, "--", NULL);

    const char *theirs = g_environ_getenv(env, MANAGER_VARIABLE);
    if (g_strcmp0(theirs, g_get_user_runtime_dir()) != 0) {
        g_autofree char *restore =
            g_strconcat(theirs ? MANAGER_VARIABLE "=" : "-u" MANAGER_VARIABLE, theirs, NULL);
        g_strv_builder_add_many(argv, "/usr/bin/env", restore, NULL);
    }
    return reach_manager(env);
}

char **service_start_tmux(GStrvBuilder *argv, char **env)
{
    if (!is_managed)
        return env;
    g_strv_builder_add_many(argv, "/bin/sh", "-c",
                            "systemctl --user start " UNIT_TMUX " </dev/null && exec \"$@\"", "sh", NULL);
    return reach_manager(env);
}
