/* The other programs that subagentd runs, and their versions. */
#include "ctl/doctor/doctor.h"

#include "common/schema.h"
#include "ctl/client/capture.h"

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

static char *version_in(const char *text)
{
    g_autoptr(GRegex) pattern = g_regex_new("\\d+(\\.\\d+)+[a-z]?", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return text && g_regex_match(pattern, text, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}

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

/* Only programs that we know: there is no telling what a custom one would make of --version. */
static struct capture ask_version(json_object *harness)
{
    if (!json_str(harness, "tested_version") || !json_get(harness, "command"))
        return (struct capture){0};
    json_object_array_add(json_get(harness, "command"), json_object_new_string("--version"));
    g_auto(GStrv) argv = json_to_strv(json_get(harness, "command"));
    return capture_start((const char *const *)argv);
}

static void check_version(json_object *findings, json_object *harness, struct capture asked)
{
    const char *id = json_str(harness, "id"), *tested = json_str(harness, "tested_version");
    const char *program = json_str(harness, "program");
    g_autoptr(GError) error = NULL;
    g_autofree char *said = capture_finish(asked, &error), *version = version_in(said);
    g_autofree char *fix = g_strdup_printf("if its agents misbehave, install %s %s", id, tested);
    if (error)
        finding_add(findings, id, LEVEL_ERROR, "install it again", "%s --version: %s", program,
                    error->message);
    else if (g_strcmp0(version, tested) == 0)
        finding_add(findings, id, LEVEL_OK, NULL, "%s at %s, the tested version", version, program);
    else if (!version)
        finding_add(findings, id, LEVEL_WARNING, fix, "%s does not tell its version; %s is tested", program,
                    tested);
    else
        finding_add(findings, id, LEVEL_WARNING, fix, "%s at %s is %s than the tested %s", version, program,
                    strverscmp(version, tested) < 0 ? "older" : "newer", tested);
}

static void check_harnesses(json_object *findings, json_object *harnesses)
{
    /* They all start at once, since some take seconds. */
    g_autofree struct capture *asked = g_new0(struct capture, json_count(harnesses));
    JSON_EACH (harness, harnesses)
        asked[harness_at] = ask_version(harness);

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
            check_version(findings, harness, asked[harness_at]);
        else
            finding_add(findings, id, LEVEL_OK, NULL, "%s", json_str(harness, "program"));
    }
    const char *fix = "install the program, or give its path as `harnesses.ID.command` in config.yaml";
    if (!has_default)
        finding_add(findings, "harnesses", LEVEL_WARNING, fix,
                    "a spawn that names no harness has none to use; not installed: %s", absent->str);
    else if (absent->len)
        finding_add(findings, "harnesses", LEVEL_NOTE, fix, "not installed: %s", absent->str);
}

void check_programs(json_object *findings, json_object *health)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        check_tool(findings, &tools[i]);
    check_harnesses(findings, json_get(health, "harnesses"));
}
