#include "daemon/harness/cmd/cmd.h"

#include "common/env.h"
#include "common/paths.h"
#include "common/schema.h"
#include "daemon/harness/arguments.h"
#include "daemon/harness/profile.h"
#include "daemon/harness/shim.h"

#include <unistd.h>

#define UNTOUCHED_FILE "cmd.untouched"
/* Command Code folds a paste into a chip and runs a leading ! or /, so this is typed and the mod swaps it. */
#define CUE "Next prompt from subagentd"

static bool cmd_setup(struct session *session, struct launch *launch, GError **error)
{
    g_autoptr(json_object) settings = json_object_new_object();
    json_set_str(settings, "cue", CUE);
    json_set_str(settings, "untouched", UNTOUCHED_FILE);
    return shim_write_settings(session, settings, error);
}

/* A folder is trusted once it has a state directory, named after it. If we spell that wrongly, it asks. */
static bool is_trusted(const char *folder, char **env)
{
    g_autoptr(GRegex) breaks =
        g_regex_new("[^[:alnum:]\\x80-\\xff]+|(?<=[a-z\\d])(?=[A-Z])", G_REGEX_RAW, 0, NULL);
    g_autofree char *words = g_regex_replace_literal(breaks, folder, -1, 0, "-", 0, NULL);
    g_autofree char *slug = g_ascii_strdown(words + (*words == '-'), -1);
    g_autofree char *state = g_build_filename(env_home(env), ".commandcode/projects", slug, NULL);
    return *slug && g_file_test(state, G_FILE_TEST_IS_DIR);
}

static bool cmd_launch(struct session *session, struct launch *launch, GError **error)
{
    json_object *spec = session->spec;
    g_autofree char *mod = path_packaged("shims/cmd/subagentd.ts");
    g_autofree char *model = qualified_model(spec);
    g_strv_builder_add_many(launch->argv, "--skip-onboarding", "--no-auto-update", "--mod", mod, NULL);
    JSON_EACH (extension, json_get(spec, "extensions"))
        g_strv_builder_add_many(launch->argv, "--mod", json_object_get_string(extension), NULL);
    add_option(launch->argv, "--session", launch->resume ? session->session_id : NULL);
    add_option(launch->argv, "--model", model);
    add_option(launch->argv, "--effort",
               json_is(spec, "thinking", "off") ? "low" : json_str(spec, "thinking"));
    add_option(launch->argv, "--permission-mode",
               permissions_word(spec, CHOICES("dont-ask", "default", "accept-edits", "yolo")));
    if (json_flag(spec, "trust") || (session->origin && is_trusted(session->origin, launch->env)))
        g_strv_builder_add(launch->argv, "--trust");
    return true;
}

static void cmd_compose(struct session *session, const char *text, GArray *strokes)
{
    strokes_add(strokes, STROKE_TYPE, CUE);
}

/* The session file gains a prompt only with the first turn that follows it. */
static bool cmd_lost_prompt(const struct session *session)
{
    g_autofree char *path = g_build_filename(session->dir, UNTOUCHED_FILE, NULL);
    return access(path, F_OK) == 0;
}

static const struct part parts[] = {
    {"settings.json", PART_MERGED},
    {"config.json", PART_MERGED},
    {"providers.json", PART_MERGED},
    {"mcp.json", PART_MERGED},
    {"trusted-hooks.json", PART_COPIED, .once = true},
    {"projects", PART_OUTLINED},
    {"agents", PART_UNITED},
    {"commands", PART_UNITED},
    {"mods", PART_UNITED},
    {"skills", PART_UNITED},
    {"AGENTS.md", PART_LINKED},
    {"taste", PART_LINKED},
    {"auth.json", PART_CREDENTIAL},
    {"mcp-tokens.json", PART_CREDENTIAL},
    {0},
};

const struct harness cmd_harness = {
    .id = "cmd",
    .program = "cmd",
    .color = "#a78bfa",
    .sigil = "⌘",
    .tested_version = "1.64.0",
    .experimental = "run only as far as its login; the rest is tested on a stand-in",
    .sentinel = "run_end, in a mod",
    .abilities = CAN_MODEL | CAN_PROVIDER | CAN_THINKING | CAN_PERMISSIONS | CAN_EXTENSIONS | CAN_TRUST |
                 CAN_RESUME | CAN_COUNT_TURNS,
    .role = ROLE_NATIVE,
    .delivery = DELIVER_TERMINAL,
    .provider_needs_model = true,
    .start_ms = 20000,
    .enter_delay_ms = -1,
    .stop_keys = CHOICES("Escape"),
    .disposable = CHOICES(SHIM_FILE),
    .profile = &(const struct profile){"HOME", "", ".commandcode", .parts = parts},
    .setup = cmd_setup,
    .launch = cmd_launch,
    .read_screen = cmd_read_screen,
    .compose = cmd_compose,
    .on_hook = cmd_on_tool_queued,
    .on_screen = cmd_on_screen,
    .lost_prompt = cmd_lost_prompt,
    .answer = cmd_answer,
};
