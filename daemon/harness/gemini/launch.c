#include "common/file.h"
#include "common/limits.h"
#include "common/paths.h"
#include "common/schema.h"
#include "daemon/config/foreign.h"
#include "daemon/harness/arguments.h"
#include "daemon/harness/gemini/gemini.h"
#include "daemon/harness/hooks.h"

#include <stdlib.h>
#include <string.h>

#define SHELL_TOOL "run_shell_command"
/* The calls of a subagent that invoke_agent starts meet the same hooks. */
#define READING_TOOLS \
    "read_file|read_many_files|list_directory|glob|grep_search|google_web_search|get_internal_docs|" \
    "invoke_agent|complete_task|update_topic|write_todos|ask_user|" SHELL_TOOL

/* Gemini CLI ignores a second hook with the same command, and runs those of one event side by side. */
static void add_hook(json_object *settings, const char *event, const char *matcher, const char *command)
{
    json_set_str(hook_add(foreign_object(settings, "hooks"), event, matcher, command), "name", "subagentd");
}

/* Hooks, since its plan mode asks to be left, and its policies yield to those of an administrator. */
static void hold_read_only(json_object *settings)
{
    g_autofree char *guard = hook_guard_command();
    add_hook(settings, "BeforeTool", "^" SHELL_TOOL "$", guard);
    add_hook(settings, "BeforeTool", "^(?!(" READING_TOOLS ")$)",
             "echo This agent is read-only. >&2; exit 2");
    json_object_array_add(foreign_array(foreign_object(settings, "tools"), "allowed"),
                          json_object_new_string(SHELL_TOOL));
}

static bool amend_settings(struct session *session, struct launch *launch, json_object *settings,
                           GError **error)
{
    json_object *enabled = json_get(json_get(settings, "hooksConfig"), "enabled");
    if (enabled && !json_object_get_boolean(enabled))
        return fail(
            error, ERR_CONFIG,
            "Gemini CLI's settings.json turns hooksConfig.enabled off, but it cannot be supervised without "
            "hooks, and turning ours on would turn yours on too; remove that setting");
    g_autofree char *relay = hook_command(false);
    for (const char *const *event = CHOICES("SessionStart", "SessionEnd", "BeforeAgent", "AfterAgent",
                                            "BeforeTool", "AfterTool", "Notification");
         *event; event++)
        add_hook(settings, *event, NULL, relay);
    if (json_is(session->spec, "permissions", "read-only"))
        hold_read_only(settings);

    g_autoptr(json_object) fixed = json_load(
        /* An update restarts it, and a resume needs its session. */
        "{\"general\":{\"enableAutoUpdate\":false,\"enableAutoUpdateNotification\":false,"
        "\"sessionRetention\":{\"enabled\":false},\"vimMode\":false},"
        "\"hooksConfig\":{\"notifications\":false},"
        /* What gemini_read_screen relies on. */
        "\"ui\":{\"dynamicWindowTitle\":true,\"hideWindowTitle\":false,\"showStatusInTitle\":false,"
        "\"accessibility\":{\"screenReader\":false},"
        /* Each of these would rewrite a prompt's @words. */
        "\"escapePastedAtSymbols\":false},"
        "\"context\":{\"fileFiltering\":{\"enableRecursiveFileSearch\":false}}}");
    foreign_merge(settings, fixed);
    return true;
}

/* The level of the longest rule that covers `dir`, or NULL. */
static const char *trust_level(json_object *rules, const char *dir)
{
    g_autofree char *real = realpath(dir, NULL), *inside = g_build_filename(real ? real : dir, "/", NULL);
    const char *level = NULL;
    size_t longest = 0;
    json_object_object_foreach (rules, rule, value) {
        bool parent = json_is(rules, rule, "TRUST_PARENT");
        g_autofree char *named = g_canonicalize_filename(parent ? ".." : ".", *rule == '/' ? rule : dir);
        g_autofree char *resolved = realpath(named, NULL);
        g_autofree char *prefix = g_build_filename(resolved ? resolved : named, "/", NULL);
        if (*rule == '/' && g_str_has_prefix(inside, prefix) && strlen(rule) > longest) {
            longest = strlen(rule);
            level = json_object_get_string(value);
        }
    }
    return level;
}

/* Not --skip-trust, which the agents that this one starts would inherit. */
static bool amend_trust(struct session *session, struct launch *launch, json_object *rules, GError **error)
{
    const char *dir = session->origin ? session->origin : session->cwd;
    const char *level = json_flag(session->spec, "trust") ? "TRUST_FOLDER" : trust_level(rules, dir);
    if (g_strcmp0(level, "DO_NOT_TRUST") == 0)
        return fail(error, ERR_REFUSED,
                    "Gemini CLI has been told not to trust %s, and runs no hooks there; change that with its "
                    "/permissions, or add --trust",
                    dir);
    if (level)
        json_set_str(rules, session->cwd, "TRUST_FOLDER");
    return true;
}

static const struct part parts[] = {
    {"settings.json", PART_MERGED, .amend = amend_settings},
    {"trustedFolders.json", PART_MERGED, .once = true, .amend = amend_trust},
    {"trusted_hooks.json", PART_MERGED, .once = true},
    {"state.json", PART_COPIED, .once = true},
    {"installation_id", PART_COPIED, .once = true},
    {"mcp-server-enablement.json", PART_MERGED},
    {"agents", PART_UNITED},
    {"commands", PART_UNITED},
    {"extensions", PART_UNITED},
    {"policies", PART_UNITED},
    {"skills", PART_UNITED},
    {"GEMINI.md", PART_LINKED},
    {"AGENTS.md", PART_LINKED},
    {"acknowledgments", PART_LINKED},
    {".env", PART_CREDENTIAL},
    {"oauth_creds.json", PART_CREDENTIAL},
    {"google_accounts.json", PART_CREDENTIAL},
    {"gemini-credentials.json", PART_CREDENTIAL},
    {"mcp-oauth-tokens.json", PART_CREDENTIAL},
    {"a2a-oauth-tokens.json", PART_CREDENTIAL},
    {0},
};

const struct profile gemini_profile = {"GEMINI_CLI_HOME", "", ".gemini", .always = true, .parts = parts};

/* The role is an extension's context file, which leaves the user's GEMINI.md as it is. */
bool gemini_setup(struct session *session, struct launch *launch, GError **error)
{
    g_autofree char *source = g_build_filename(session->dir, ROLE_FILE, NULL);
    g_autofree char *role = file_read(source, LIMIT_CONFIG_FILE, NULL, NULL);
    if (!role)
        return true;
    g_autofree char *dir = profile_file(&gemini_profile, session, "extensions/subagentd-role");
    g_autofree char *manifest = g_build_filename(dir, "gemini-extension.json", NULL);
    g_autofree char *context = g_build_filename(dir, ROLE_FILE, NULL);
    return path_make_private(dir, error) && file_write(context, role, -1, error) &&
           file_write(manifest,
                      "{\"name\":\"subagentd-role\",\"version\":\"1\",\"contextFileName\":\"" ROLE_FILE "\"}",
                      -1, error);
}

bool gemini_launch(struct session *session, struct launch *launch, GError **error)
{
    add_option(launch->argv, "--approval-mode",
               permissions_word(session->spec, CHOICES("default", "default", "auto_edit", "yolo")));
    add_option(launch->argv, "--model", json_str(session->spec, "model"));
    /* It cannot resume a session in which nothing was said, as after a person's /clear. */
    bool resume = launch->resume && json_str(session->memo, "first");
    json_set_bool(session->memo, "loading", resume);
    json_set_bool(session->memo, "started", false);
    if (resume)
        g_strv_builder_add_many(launch->argv, "--resume", session->session_id, NULL);
    return true;
}
