/* The running daemon: whether it answers, and whether it is the one that you expect. */
#include "ctl/doctor/doctor.h"

#include "common/duration.h"
#include "common/env.h"
#include "common/file.h"
#include "common/paths.h"
#include "ctl/client/manager.h"

#include <string.h>
#include <sys/stat.h>

/* The file that a process runs, and one that has since been put in its place, are different inodes. */
static bool runs_our_binary(int pid)
{
    g_autofree char *running = g_strdup_printf("/proc/%d/exe", pid), *installed = path_bin("subagentd");
    struct stat theirs, ours;
    return stat(running, &theirs) < 0 || stat(installed, &ours) < 0 || theirs.st_ino == ours.st_ino;
}

static void check_directory(json_object *findings, json_object *daemon, const char *member, const char *ours,
                            const char *variable)
{
    const char *theirs = json_str(daemon, member);
    if (!theirs || strcmp(theirs, ours) == 0)
        return;
    g_autofree char *base = g_path_get_dirname(ours);
    g_autofree char *fix =
        json_flag(daemon, "service")
            ? g_strdup_printf("put %s=%s in ~/.config/environment.d/subagentd.conf, then: "
                              "systemctl --user daemon-reload; subagentctl shutdown",
                              variable, base)
            : g_strdup("subagentctl shutdown; or set SUBAGENT_SOCKET for a private daemon");
    finding_add(findings, "daemon", LEVEL_WARNING, fix, "it uses %s, not your %s", theirs, ours);
}

static void check_reach(json_object *findings, json_object *daemon, const char *program, enum level level)
{
    g_autofree char *path = g_strconcat("PATH=", json_str(daemon, "path"), NULL);
    g_autoptr(GError) error = NULL;
    G_GNUC_UNUSED g_autofree char *found =
        program ? env_find_program((char *[]){path, NULL}, "/", program, &error) : NULL;
    if (error)
        finding_add(findings, "daemon", level,
                    json_flag(daemon, "service") ? "install it, or link it into ~/.local/bin"
                                                 : "install it on your PATH, then: subagentctl shutdown",
                    "for the daemon, %s", error->message);
}

static char *fix_for_silence(const GError *error)
{
    g_autofree char *lock = g_build_filename(path_state_dir(), "daemon.lock", NULL);
    pid_t holder = file_lock_holder(lock);
    if (holder > 0 && strstr(error->message, "another subagentd"))
        return g_strdup_printf("use that daemon, or end it: kill %d; agents and jobs go on", holder);
    if (manager_owns_socket())
        return g_strdup("systemctl --user restart subagentd; journalctl --user -u subagentd");
    return holder > 0 ? g_strdup_printf("kill -9 %d; agents and jobs go on", holder)
                      : g_strdup("run subagentd in a terminal to see why");
}

void check_daemon(json_object *findings, json_object *health, struct client *client)
{
    g_autoptr(GError) error = NULL;
    client->deadline = client_clock() + 5 * SECOND;
    g_autoptr(json_object) daemon = client_call(client, "daemon.ping", NULL, &error);
    if (!daemon) {
        g_autofree char *fix = fix_for_silence(error);
        finding_add(findings, "socket", LEVEL_ERROR, fix, "%s: %s", path_socket(), error->message);
        return;
    }
    int pid = (int)json_int(daemon, "pid");
    finding_add(findings, "socket", LEVEL_OK, NULL, "%s is served by subagentd %s, process %d", path_socket(),
                json_str(daemon, "version"), pid);
    if (!json_is(daemon, "version", SUBAGENT_VERSION) || !runs_our_binary(pid))
        finding_add(findings, "daemon", LEVEL_WARNING, "subagentctl shutdown; agents and jobs go on",
                    "it was started before an upgrade, or from another installation");
    check_directory(findings, daemon, "config_dir", path_config_dir(), "XDG_CONFIG_HOME");
    check_directory(findings, daemon, "state_dir", path_state_dir(), "XDG_STATE_HOME");
    check_reach(findings, daemon, "tmux", LEVEL_ERROR);
    check_reach(findings, daemon, json_str(health, "notify"), LEVEL_WARNING);
}
