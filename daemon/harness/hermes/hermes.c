#include "daemon/harness/hermes/hermes.h"

#include "common/file.h"
#include "common/paths.h"
#include "common/schema.h"
#include "daemon/config/foreign.h"
#include "daemon/harness/arguments.h"
#include "daemon/harness/hooks.h"
#include "daemon/harness/profile.h"
#include "daemon/harness/shim.h"

#include <string.h>
#include <unistd.h>

#define PLUGIN "subagentd"

static bool amend_config(struct session *session, struct launch *launch, json_object *config, GError **error)
{
    json_object_array_add(foreign_array(foreign_object(config, "plugins"), "enabled"),
                          json_object_new_string(PLUGIN));
    /* Hermes would answer for a person who takes over a minute or two. */
    json_set_int(foreign_object(config, "approvals"), "timeout", HOOK_WAIT_TIMEOUT);
    json_set_int(foreign_object(config, "clarify"), "timeout", HOOK_WAIT_TIMEOUT);
    /* It would rework the user's skills through their links, with no record of which are in use. */
    json_set_bool(foreign_object(config, "curator"), "enabled", false);
    const char *thinking = json_str(session->spec, "thinking");
    if (thinking) {
        json_object *agent = foreign_object(config, "agent");
        json_set_str(agent, "reasoning_effort", g_str_equal(thinking, "off") ? "none" : thinking);
        json_object_object_del(agent, "reasoning_overrides");
    }
    return true;
}

static const struct part parts[] = {
    {"config.yaml", PART_MERGED, .amend = amend_config},
    {"shell-hooks-allowlist.json", PART_COPIED, .once = true},
    {"context_length_cache.yaml", PART_COPIED, .once = true},
    {"plugins", PART_UNITED},
    {"skills", PART_UNITED},
    {"skins", PART_UNITED},
    {"SOUL.md", PART_LINKED},
    {"memories", PART_LINKED},
    {"bin", PART_LINKED},
    {"node", PART_LINKED},
    {"mcp-tokens", PART_LINKED},
    /* Refreshes of auth.json take turns by this. */
    {"auth.lock", PART_LINKED},
    {".env", PART_CREDENTIAL},
    {"auth.json", PART_CREDENTIAL},
    {".anthropic_oauth.json", PART_CREDENTIAL},
    {0},
};

static const struct profile profile = {"HERMES_HOME", ".hermes", .always = true, .parts = parts};

static bool hermes_setup(struct session *session, struct launch *launch, GError **error)
{
    g_autofree char *shim = path_packaged("shims/hermes"),
                    *link = profile_file(&profile, session, "plugins/" PLUGIN);
    if (symlink(shim, link) < 0)
        return fail_errno(error, "cannot link %s", link);
    /* Its bundled skills would be copied again, and through our links into the user's directory. */
    g_autofree char *marker = profile_file(&profile, session, ".no-bundled-skills");
    return file_write(marker, "", 0, error) && shim_write_settings(session, NULL, error);
}

static bool hermes_launch(struct session *session, struct launch *launch, GError **error)
{
    json_object *spec = session->spec;
    g_strv_builder_add_many(launch->argv, "chat", "--cli", NULL);
    if (launch->resume && session->session_id)
        g_strv_builder_add_many(launch->argv, "--resume", session->session_id, "--no-restore-cwd", NULL);
    add_option(launch->argv, "--model", json_str(spec, "model"));
    add_option(launch->argv, "--provider", json_str(spec, "provider"));
    /* Our limit takes the place of its own. */
    if (json_get(spec, "max_turns"))
        g_strv_builder_add_many(launch->argv, "--max-turns", "1000000", NULL);
    if (json_is(spec, "permissions", "bypass"))
        g_strv_builder_add(launch->argv, "--yolo");
    return true;
}

static enum screen_kind hermes_read_screen(const struct screen *screen)
{
    return strstr(screen->text, "Run setup now? [Y/n]") ? SCREEN_LOGIN : SCREEN_UNKNOWN;
}

const struct harness hermes_harness = {
    .id = "hermes",
    .program = "hermes",
    .color = "#ffbf00",
    .sigil = "⚕",
    .tested_version = "0.19.0",
    .sentinel = "the turn's result, in a plugin",
    .abilities = CAN_MODEL | CAN_PROVIDER | CAN_THINKING | CAN_PERMISSIONS | CAN_RESUME | CAN_COUNT_TURNS,
    .role = ROLE_NATIVE,
    .delivery = DELIVER_INBOX,
    .start_ms = 20000,
    .disposable = CHOICES(SHIM_FILE),
    .profile = &profile,
    .setup = hermes_setup,
    .launch = hermes_launch,
    .read_screen = hermes_read_screen,
};
