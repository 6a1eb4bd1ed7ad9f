/* What the daemon reads: the configuration, the roles and the database. */
#include "ctl/doctor/doctor.h"

#include "common/file.h"
#include "common/paths.h"

#include <errno.h>
#include <string.h>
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
