/* The systemd units that the daemon may run under, and lingering. */
#include "ctl/doctor/doctor.h"

#include "common/file.h"
#include "common/paths.h"
#include "common/units.h"
#include "ctl/client/manager.h"

#include <string.h>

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
