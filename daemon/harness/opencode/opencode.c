#include "daemon/harness/opencode/opencode.h"

#include "common/env.h"
#include "common/file.h"
#include "common/paths.h"
#include "common/schema.h"
#include "daemon/config/foreign.h"
#include "daemon/harness/arguments.h"
#include "daemon/harness/profile.h"
#include "daemon/harness/shim.h"

#define SERVER_CONFIG "opencode-server.json"
#define WINDOW_CONFIG "opencode-window.json"

/* Points `variable` at a config file with one of our plugins. A file that it named before is the start. */
static bool add_plugin(struct session *session, struct launch *launch, const char *variable, const char *name,
                       const char *plugin, GError **error)
{
    const char *given = g_environ_getenv(launch->env, variable);
    g_autofree char *users = given && *given ? g_canonicalize_filename(given, session->cwd) : NULL;
    g_autoptr(json_object) config =
        users && file_exists(users) ? foreign_load(users, error) : json_object_new_object();
    if (!config)
        return false;
    g_autofree char *shim = path_packaged(plugin), *url = g_filename_to_uri(shim, NULL, NULL);
    g_autofree char *path = g_build_filename(session->dir, name, NULL);
    json_object_array_add(foreign_array(config, "plugin"), json_object_new_string(url));
    launch->env = env_redirect(launch->env, variable, path);
    return file_write(path, json_text(config), -1, error);
}

static const char *resumed(const struct session *session, const struct launch *launch)
{
    return launch->resume ? session->session_id : NULL;
}

static bool opencode_setup(struct session *session, struct launch *launch, GError **error)
{
    json_object *spec = session->spec;
    g_autoptr(json_object) settings = json_object_new_object();
    for (const char *const *key = CHOICES("thinking", "tools", "disallowed_tools"); *key; key++)
        json_set(settings, *key, json_object_get(json_get(spec, *key)));
    g_autofree char *model = qualified_model(spec);
    json_set_str(settings, "model", model);
    json_set_str(settings, "session", resumed(session, launch));
    return shim_write_settings(session, settings, error) &&
           add_plugin(session, launch, "OPENCODE_CONFIG", SERVER_CONFIG, "shims/opencode/server.ts", error) &&
           add_plugin(session, launch, "OPENCODE_TUI_CONFIG", WINDOW_CONFIG, "shims/opencode/window.ts",
                      error);
}

static bool opencode_launch(struct session *session, struct launch *launch, GError **error)
{
    add_option(launch->argv, "--session", resumed(session, launch));
    launch->env = g_environ_setenv(launch->env, "OPENCODE_DISABLE_AUTOUPDATE", "1", true);
    return true;
}

/*
 * opencode reads opencode.jsonc last, so the base's would beat an overlay that uses another of these names.
 */
static bool overlay_last(struct session *session, struct launch *launch, json_object *config, GError **error)
{
    for (const char *const *name = CHOICES("config.json", "opencode.json", "opencode.jsonc"); *name; name++) {
        g_autofree char *path = g_build_filename(json_str(session->spec, "config_dir"), *name, NULL);
        g_autoptr(json_object) layer =
            file_exists(path) ? foreign_load(path, error) : json_object_new_object();
        if (!layer)
            return false;
        foreign_merge(config, layer);
    }
    return true;
}

/* Logins and sessions are in the data directory, which stays where it is. */
static const struct part parts[] = {
    {"config.json", PART_MERGED},
    {"opencode.json", PART_MERGED},
    {"opencode.jsonc", PART_MERGED, .amend = overlay_last},
    {"tui.json", PART_MERGED},
    {"tui.jsonc", PART_MERGED},
    {"agent", PART_UNITED},
    {"agents", PART_UNITED},
    {"command", PART_UNITED},
    {"commands", PART_UNITED},
    {"plugin", PART_UNITED},
    {"plugins", PART_UNITED},
    {"prompts", PART_UNITED},
    {"skill", PART_UNITED},
    {"skills", PART_UNITED},
    {"themes", PART_UNITED},
    {"tool", PART_UNITED},
    {"tools", PART_UNITED},
    {"AGENTS.md", PART_LINKED},
    /* Without these, each agent would start with an npm install. */
    {"node_modules", PART_LINKED},
    {"package.json", PART_COPIED},
    {"package-lock.json", PART_COPIED},
    {0},
};

const struct harness opencode_harness = {
    .id = "opencode",
    .program = "opencode",
    .color = "#fab283",
    .sigil = "▣",
    .tested_version = "1.19.5",
    .sentinel = "session.idle, in a plugin",
    .abilities = CAN_MODEL | CAN_PROVIDER | CAN_THINKING | CAN_PERMISSIONS | CAN_TOOLS | CAN_DISALLOW_TOOLS |
                 CAN_RESUME | CAN_COUNT_TURNS,
    .role = ROLE_NATIVE,
    .delivery = DELIVER_INBOX,
    .trusts_any_folder = true,
    .provider_needs_model = true,
    .start_ms = 90000,
    .stop_keys = CHOICES("F12"),
    .disposable = CHOICES(SHIM_FILE, SERVER_CONFIG, WINDOW_CONFIG),
    .profile = &(const struct profile){"XDG_CONFIG_HOME", ".config", "opencode", .parts = parts},
    .setup = opencode_setup,
    .launch = opencode_launch,
};
