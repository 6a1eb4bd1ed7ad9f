#include "daemon/harness/pi/pi.h"

#include "common/paths.h"
#include "daemon/harness/arguments.h"
#include "daemon/harness/profile.h"
#include "daemon/harness/reading.h"
#include "daemon/harness/shim.h"

#include <string.h>

static bool pi_setup(struct session *session, struct launch *launch, GError **error)
{
    g_autoptr(json_object) settings = json_object_new_object();
    json_set_str(settings, "origin", session->origin);
    json_set_bool(settings, "headless", launch->headless);
    return shim_write_settings(session, settings, error);
}

/* Roles that were written for Claude Code spell the same tools its way. */
static const char *tool_name(const char *name)
{
    static const char *const names[] = {"read", "write", "edit", "bash", "grep", "find", "ls"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_ascii_strcasecmp(name, names[i]) == 0)
            return names[i];
    return g_ascii_strcasecmp(name, "glob") == 0 ? "find" : name;
}

static void add_tool_list(GStrvBuilder *argv, const char *flag, json_object *tools)
{
    g_autoptr(GString) list = g_string_new(NULL);
    JSON_EACH (tool, tools) {
        /* pi has no rules such as Bash(git push:*). To forbid one, all of that tool is forbidden. */
        const char *given = json_object_get_string(tool);
        g_autofree char *name = g_strndup(given, strcspn(given, g_str_equal(flag, "--tools") ? "" : "("));
        g_string_append_printf(list, "%s%s", tool_at ? "," : "", tool_name(name));
    }
    if (list->len)
        g_strv_builder_add_many(argv, flag, list->str, NULL);
}

static void add_tools(json_object *spec, GStrvBuilder *argv)
{
    json_object *tools = json_get(spec, "tools");
    add_tool_list(argv, "--tools", tools);
    add_tool_list(argv, "--exclude-tools", json_get(spec, "disallowed_tools"));
    /* pi would keep them all beside a list that names none. */
    if (tools && !strstr(json_text(tools), "\"mcp__"))
        g_strv_builder_add(argv, "--no-mcp");
    if (tools && !json_count(tools))
        g_strv_builder_add(argv, "--no-tools");
    /* By default pi searches through bash, which would have to be approved each time. */
    if (!tools && json_str(spec, "permissions") && !json_is(spec, "permissions", "bypass"))
        g_strv_builder_add_many(argv, "--tools", "+grep,+find,+ls", NULL);
}

static bool pi_launch(struct session *session, struct launch *launch, GError **error)
{
    json_object *spec = session->spec;
    /* The extension reports the session's file as its id. It is another after a person's /new. */
    g_autofree char *first = g_build_filename(session->dir, "session.jsonl", NULL);
    g_autofree char *shim = path_packaged("shims/pi/subagentd.ts");
    g_strv_builder_add_many(launch->argv, "--session", session->session_id ? session->session_id : first,
                            "--extension", shim, NULL);
    JSON_EACH (extension, json_get(spec, "extensions"))
        g_strv_builder_add_many(launch->argv, "--extension", json_object_get_string(extension), NULL);

    add_option(launch->argv, "--provider", json_str(spec, "provider"));
    add_option(launch->argv, "--model", json_str(spec, "model"));
    add_option(launch->argv, "--thinking", json_str(spec, "thinking"));
    add_tools(spec, launch->argv);
    if (json_flag(spec, "trust"))
        g_strv_builder_add(launch->argv, "--approve");
    if (launch->headless)
        g_strv_builder_add_many(launch->argv, "--print", "--", "/subagentd-prompt", NULL);
    launch->env = g_environ_setenv(launch->env, "PI_SKIP_VERSION_CHECK", "1", true);
    return true;
}

/* Nothing is typed into pi, so its input box need not be recognised. */
static enum screen_kind pi_read_screen(const struct screen *screen)
{
    if (rows_match("^ ↑↓ navigate .*\\n\\s*─", screen->text))
        return SCREEN_DIALOG;
    return rows_match("ompacting.* to cancel\\)", screen->text) ? SCREEN_BUSY : SCREEN_UNKNOWN;
}

static const struct part parts[] = {
    {"settings.json", PART_MERGED},
    {"models.json", PART_MERGED},
    {"mcp.json", PART_MERGED},
    {"keybindings.json", PART_MERGED},
    {"trust.json", PART_MERGED, .once = true},
    {"extensions", PART_UNITED},
    {"prompts", PART_UNITED},
    {"skills", PART_UNITED},
    {"themes", PART_UNITED},
    {"AGENTS.md", PART_LINKED},
    {"SYSTEM.md", PART_LINKED},
    {"APPEND_SYSTEM.md", PART_LINKED},
    {"bin", PART_LINKED},
    {"git", PART_LINKED},
    {"npm", PART_LINKED},
    {"auth.json", PART_CREDENTIAL},
    {0},
};

const struct harness pi_harness = {
    .id = "pi",
    .program = "pi",
    .color = "#8abeb7",
    .sigil = "π",
    .tested_version = "1.11.0",
    .sentinel = "agent_settled, in an extension",
    .abilities = CAN_MODEL | CAN_PROVIDER | CAN_THINKING | CAN_PERMISSIONS | CAN_TOOLS | CAN_EXTENSIONS |
                 CAN_DISALLOW_TOOLS | CAN_TRUST | CAN_RESUME | CAN_HEADLESS | CAN_COUNT_TURNS,
    .role = ROLE_NATIVE,
    .delivery = DELIVER_INBOX,
    .provider_needs_model = true,
    .start_ms = 30000,
    .stop_keys = CHOICES("Escape"),
    .disposable = CHOICES(SHIM_FILE),
    .profile = &(const struct profile){"PI_CODING_AGENT_DIR", ".pi/agent", .parts = parts},
    .setup = pi_setup,
    .launch = pi_launch,
    .read_screen = pi_read_screen,
};
