#include "daemon/harness/claude/claude.h"

#include "daemon/harness/claude/phases.h"
#include "daemon/harness/profile.h"

static const struct part parts[] = {
    {"settings.json", PART_MERGED},
    {".claude.json", PART_MERGED, .once = true, .in_home = true},
    {"agents", PART_UNITED},
    {"commands", PART_UNITED},
    {"output-styles", PART_UNITED},
    {"rules", PART_UNITED},
    {"skills", PART_UNITED},
    {"CLAUDE.md", PART_LINKED},
    {"keybindings.json", PART_LINKED},
    {"plugins", PART_LINKED},
    {".credentials.json", PART_CREDENTIAL},
    {0},
};

const struct harness claude_harness = {
    .id = "claude",
    .program = "claude",
    .color = "#d97757",
    .sigil = "✻",
    .tested_version = "2.1.358",
    .sentinel = "Stop hook, then idle",
    .abilities = CAN_MODEL | CAN_THINKING | CAN_PERMISSIONS | CAN_TOOLS | CAN_DISALLOW_TOOLS | CAN_TRUST |
                 CAN_RESUME | CAN_HEADLESS | CAN_COUNT_TURNS,
    .model_aliases = CHOICES("sonnet", "opus", "haiku", "fable", "opusplan"),
    .role = ROLE_NATIVE,
    .delivery = DELIVER_TERMINAL,
    .stop_keys = CHOICES("Escape"),
    .clear_keys = CHOICES("C-c"),
    .disposable = CHOICES(CLAUDE_SETTINGS_FILE, CLAUDE_STAGED_FILE),
    .profile = &(const struct profile){"CLAUDE_CONFIG_DIR", ".claude", .parts = parts},
    .setup = claude_setup,
    .launch = claude_launch,
    .read_screen = claude_read_screen,
    .compose = claude_compose,
    .on_hook = claude_on_hook,
    .on_line = claude_on_line,
    .line_marks = CHOICES("\"type\":\"assistant\"", "\"type\":\"system\"", "\"queue-operation\"",
                          "\"promptSource\"", "[Request interrupted by user", "Stop hook feedback"),
    .probe = claude_probe,
    .on_exit = claude_on_exit,
    .lost_prompt = claude_lost_prompt,
    .answer = claude_answer,
};
