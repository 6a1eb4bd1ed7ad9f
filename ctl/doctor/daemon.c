/* The daemon's files, the daemon itself, and the service that it may run as. */
#include "ctl/doctor/doctor.h"

#include "common/duration.h"
#include "common/env.h"
#include "common/file.h"
#include "common/paths.h"
#include "common/schema.h"
#include "common/units.h"
#include "ctl/client/manager.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void check_roles(json_object *findings, json_object *roles)
{
    size_t usable = 0;
    JSON_EACH (role, roles) {
        g_autofree char *fix = g_strconcat("correct ", json_str(role, "path"), NULL);
        if (json_str(role, "error"))
            finding_add(findings, "roles", LEVEL_WARNING, fix, "%s", json_str(role, "error"));
        else
            usable++;
    }
    if (usable)
        finding_add(findings, "roles", LEVEL_OK, NULL, "%zu can be spawned here", usable);
    else
        finding_add(findings, "roles", LEVEL_ERROR, "install subagentd again",
                    "the packaged ones are missing");
}

static bool check_database(json_object *findings, const char *damage)
{
    const char *path = path_database();
    bool exists = access(path, F_OK) == 0;
    g_autofree char *dir = g_shell_quote(path_state_dir()), *fix = NULL;
    if (exists && access(path, R_OK | W_OK) < 0) {
        const char *cause = g_strerror(errno);
        fix = g_strdup_printf("make it yours to write: chmod u+rw %s/state.db*", dir);
        finding_add(findings, "database", LEVEL_ERROR, fix, "%s: %s", path, cause);
    } else if (damage) {
        fix =
            strstr(damage, "from a newer")
                ? g_strdup("install that version again")
                : g_strdup_printf(
                      "to start afresh: subagentctl shutdown; cd %s && mv state.db* \"$(mktemp -d old.XXX)\"",
                      dir);
        finding_add(findings, "database", LEVEL_ERROR, fix, "%s", damage);
    } else {
        finding_add(findings, "database", LEVEL_OK, NULL, "%s%s", path, exists ? "" : " is yet to be made");
    }
    return !fix;
}

bool check_files(json_object *findings, json_object *health)
{
    const char *misconfigured = json_str(health, "config_error");
    g_autofree char *config = g_build_filename(path_config_dir(), "config.yaml", NULL);
    if (misconfigured)
        finding_add(findings, "config", LEVEL_ERROR, "correct that line (see: man subagentd-config)", "%s",
                    misconfigured);
    else
        finding_add(findings, "config", LEVEL_OK, NULL, "%s%s", config,
                    file_size(config) < 0 ? " is absent, so the defaults apply" : "");
    check_roles(findings, json_get(health, "roles"));
    return check_database(findings, json_str(health, "database_error")) && !misconfigured;
}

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
    g_autofree char *found = program ? env_find_program((char *[]){path, NULL}, "/", program, &error) : NULL;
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

/* The socket is of no use without the units behind it. */
static bool check_loaded(json_object *findings, const char *unit)
{
    g_autofree char *load = manager_property(unit, "LoadState");
    if (!load || g_str_equal(load, "loaded"))
        return true;
    g_autofree char *fix = g_str_equal(load, "masked") ? g_strconcat("systemctl --user unmask ", unit, NULL)
                                                       : g_strdup("link all the units (see: man subagentd)");
    finding_add(findings, "service", LEVEL_ERROR, fix, "%s is %s", unit, load);
    return false;
}

static void check_units(json_object *findings)
{
    bool enabled = manager_owns_socket();
    if (enabled && !(check_loaded(findings, UNIT_SERVICE) && check_loaded(findings, UNIT_TMUX)))
        return;
    g_autofree char *load = manager_property(UNIT_SOCKET, "LoadState");
    g_autofree char *active = manager_property(UNIT_SOCKET, "ActiveState");
    const char *enable = "systemctl --user enable --now " UNIT_SOCKET;
    const char *without = "so nothing restarts a daemon that crashes until your next command";
    if (!load)
        finding_add(findings, "service", LEVEL_WARNING, "systemctl --user status",
                    "the user manager does not answer");
    else if (g_strcmp0(active, "active") == 0)
        finding_add(findings, "service", LEVEL_OK, NULL, "%s is listening", UNIT_SOCKET);
    else if (enabled)
        finding_add(findings, "service", LEVEL_WARNING, "systemctl --user restart " UNIT_SOCKET,
                    "%s is enabled, but %s", UNIT_SOCKET, active ? active : "not active");
    else if (strcmp(load, "loaded") == 0)
        finding_add(findings, "service", LEVEL_NOTE, enable, "%s is not enabled, %s", UNIT_SOCKET, without);
    else
        finding_add(findings, "service", LEVEL_NOTE, "link and enable the units (see: man subagentd)",
                    "systemd does not know %s, %s", UNIT_SOCKET, without);
}

void check_service(json_object *findings)
{
    if (!units_apply())
        finding_add(findings, "service", LEVEL_OK, NULL, "none, %s; subagentctl starts the daemon",
                    path_has_manager() ? "as SUBAGENT_SOCKET is private"
                                       : "as there is no systemd user manager");
    else
        check_units(findings);
    if (!path_has_manager())
        return;
    g_autofree char *mark = g_build_filename("/var/lib/systemd/linger", g_get_user_name(), NULL);
    if (file_size(mark) >= 0)
        finding_add(findings, "linger", LEVEL_OK, NULL, "agents and jobs go on after you log out");
    else
        finding_add(findings, "linger", LEVEL_WARNING, "loginctl enable-linger",
                    "your last logout will end agents and local jobs");
}
