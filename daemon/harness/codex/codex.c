#include "daemon/harness/codex/codex.h"
#include "daemon/harness/profile.h"

static const struct part parts[] = {
    {"config.toml", PART_STACKED, .stacked_as = CODEX_OVERLAY ".config.toml"},
    {"hooks.json", PART_MERGED},
    {"agents", PART_UNITED},
    {"prompts", PART_UNITED},
    {"skills", PART_UNITED},
    {"AGENTS.md", PART_LINKED},
    {"AGENTS.override.md", PART_LINKED},
    {"rules", PART_LINKED},
    {"plugins", PART_LINKED},
    {"models_cache.json", PART_COPIED},
    {"auth.json", PART_CREDENTIAL},
    {".credentials.json", PART_CREDENTIAL},
    {".env", PART_CREDENTIAL},
    {0},
};

const struct harness codex_harness = {
    .id = "codex",
    .program = "codex",
    .color = "#10a37f",
    .sigil = "◎",
    .tested_version = "0.177.4",
    .sentinel = "task_complete, in the session file",
    .abilities = CAN_MODEL | CAN_PROVIDER | CAN_THINKING | CAN_PERMISSIONS | CAN_TRUST | CAN_RESUME |
                 CAN_HEADLESS | CAN_COUNT_TURNS,
    .role = ROLE_NATIVE,
    .delivery = DELIVER_TERMINAL,
    .ready_on_screen = true,
    /* Its dialogs are recognised at once, so this only bounds a slow start. */
    .start_ms = 30000,
    .stop_keys = CHOICES("Escape"),
    .profile = &(const struct profile){"CODEX_HOME", ".codex", .parts = parts},
    .launch = codex_launch,
    .read_screen = codex_read_screen,
    .compose = codex_compose,
    .on_hook = codex_on_hook,
    .on_line = codex_on_line,
    .line_marks = codex_line_marks,
    .answer = codex_answer,
};
