#include "ctl/client/manager.h"

#include "common/file.h"
#include "common/paths.h"
#include "common/schema.h"
#include "common/units.h"
#include "ctl/client/capture.h"
#include "ctl/client/connect.h"

#include <string.h>

/* As long as the service's StartLimitIntervalSec. */
#define REVIVAL_PAUSE_US (10 * G_TIME_SPAN_MINUTE)

static char *systemctl(const char *const *words, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    /* Our own environment may lack the variable, as under cron. */
    g_autofree char *runtime = g_strconcat("XDG_RUNTIME_DIR=", path_runtime_base(), NULL);
    g_strv_builder_add_many(builder, "env", runtime, "systemctl", "--user", NULL);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    return capture((const char *const *)argv, error);
}

char *manager_property(const char *unit, const char *property)
{
    return systemctl(CHOICES("show", "--value", "--property", property, unit), NULL);
}

bool manager_owns_socket(void)
{
    /* Unlike `show`, this looks at the disk, where a package may have enabled it since the manager started.
     */
    g_autofree char *state = units_apply() ? systemctl(CHOICES("is-enabled", UNIT_SOCKET), NULL) : NULL;
    return state && g_str_has_prefix(state, "enabled");
}

bool manager_start_socket(GError **error)
{
    static int64_t started_at;
    g_autofree char *state = manager_property(UNIT_SOCKET, "ActiveState");
    auto_fd int probe = connect_to_socket(path_socket());
    if (probe >= 0)
        return true;
    bool failed = g_strcmp0(state, "failed") == 0;
    if (failed && started_at && g_get_monotonic_time() < started_at + REVIVAL_PAUSE_US)
        return fail(error, ERR_UNREACHABLE, "%s keeps failing (see: journalctl --user -u subagentd)",
                    UNIT_SERVICE);
    started_at = g_get_monotonic_time();
    if (failed)
        g_free(systemctl(CHOICES("reset-failed", UNIT_SOCKET, UNIT_SERVICE), NULL));
    g_autoptr(GError) cause = NULL;
    /* systemd does not notice when the socket's file is deleted. */
    const char *verb = g_strcmp0(state, "active") == 0 ? "restart" : "start";
    g_autofree char *said = systemctl(CHOICES(verb, UNIT_SOCKET), &cause);
    return said || fail(error, ERR_UNREACHABLE, "cannot start %s: %s", UNIT_SOCKET, cause->message);
}
