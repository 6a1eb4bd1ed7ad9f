/* The other programs that subagentd runs, and their versions. */
#include "ctl/doctor/doctor.h"

#include "common/schema.h"
#include "ctl/client/capture.h"
#include "ctl/client/versions.h"

#include <string.h>

static const struct tool {
    const char *name, *version_flag, *oldest, *package;
    enum level level;
    const char *needed_for;
} tools[] = {
    {"tmux", "-V", "3.3", "tmux", LEVEL_ERROR, "agents' windows"},
    {"git", "--version", "2.38", "git", LEVEL_WARNING, "worktrees"},
    {"ssh", NULL, NULL, "openssh-client", LEVEL_WARNING, "jobs on other hosts"},
};

static void check_tool(json_object *findings, const struct tool *tool)
{
    g_autofree char *path = g_find_program_in_path(tool->name);
    g_autofree char *fix =
        g_strdup_printf("install %s%s%s; on Debian: sudo apt install %s", tool->name,
                        tool->oldest ? " >= " : "", tool->oldest ? tool->oldest : "", tool->package);
    g_autoptr(GError) error = NULL;
    g_autofree char *said = path && tool->oldest ? capture(CHOICES(path, tool->version_flag), &error) : NULL;
    g_autofree char *version = version_in(said);
    if (!path)
        finding_add(findings, tool->name, tool->level, fix, "not on the PATH; it is needed for %s",
                    tool->needed_for);
    else if (error)
        finding_add(findings, tool->name, tool->level, fix, "%s does not run: %s", path, error->message);
    else if (version && strverscmp(version, tool->oldest) < 0)
        finding_add(findings, tool->name, tool->level, fix, "%s is too old for %s", version,
                    tool->needed_for);
    else
        finding_add(findings, tool->name, LEVEL_OK, NULL, "%s%s%s", version ? version : "",
                    version ? " at " : "", path);
}

static void check_version(json_object *findings, json_object *harness)
{
    const char *id = json_str(harness, "id"), *tested = json_str(harness, "tested_version");
    const char *program = json_str(harness, "program");
    const char *version = json_str(harness, "installed_version"),
               *problem = json_str(harness, "version_error");
    g_autofree char *fix = g_strdup_printf("if its agents misbehave, install %s %s", id, tested);
    if (problem)
        finding_add(findings, id, LEVEL_ERROR, "install it again", "%s", problem);
    else if (g_strcmp0(version, tested) == 0)
        finding_add(findings, id, LEVEL_OK, NULL, "%s at %s, the tested version", version, program);
    else if (!version)
        finding_add(findings, id, LEVEL_WARNING, fix, "%s does not tell its version; %s is tested", program,
                    tested);
    else
        finding_add(findings, id, LEVEL_WARNING, fix, "%s at %s is %s than the tested %s", version, program,
                    strverscmp(version, tested) < 0 ? "older" : "newer", tested);
}

static void check_harnesses(json_object *findings, json_object *health)
{
    json_object *harnesses = json_get(health, "harnesses");
    versions_add(harnesses);
    g_autoptr(GString) absent = g_string_new(NULL);
    bool has_default = false;
    JSON_EACH (harness, harnesses) {
        const char *id = json_str(harness, "id"), *problem = json_str(harness, "error");
        bool is_default = json_flag(harness, "default"), is_users = json_is(harness, "origin", "user");
        has_default |= is_default;
        g_autofree char *fix = is_users ? g_strconcat("correct ", json_str(harness, "path"), NULL)
                                        : g_strdup("install it, or name another `harness` in config.yaml");
        if (problem && (is_users || is_default))
            finding_add(findings, id, is_default ? LEVEL_ERROR : LEVEL_WARNING, fix, "%s", problem);
        else if (problem)
            g_string_append_printf(absent, "%s%s", absent->len ? ", " : "", id);
        else if (json_str(harness, "tested_version"))
            check_version(findings, harness);
        else
            finding_add(findings, id, LEVEL_OK, NULL, "%s", json_str(harness, "program"));
    }
    const char *fix = "install the program, or give its path as `harnesses.ID.command` in config.yaml";
    if (json_str(health, "harness_error"))
        finding_add(findings, "harnesses", LEVEL_ERROR, "name another `harness` in config.yaml",
                    "the one in config.yaml cannot be used: %s", json_str(health, "harness_error"));
    else if (!has_default)
        finding_add(findings, "harnesses", LEVEL_WARNING, fix,
                    "a spawn that names no harness has none to use; not installed: %s", absent->str);
    else if (absent->len)
        finding_add(findings, "harnesses", LEVEL_NOTE, fix, "not installed: %s", absent->str);
}

void check_programs(json_object *findings, json_object *health)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        check_tool(findings, &tools[i]);
    check_harnesses(findings, health);
}
