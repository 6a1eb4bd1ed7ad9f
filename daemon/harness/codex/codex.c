#include "daemon/harness/codex/codex.h"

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
    .stop_keys = (const char *const[]){"Escape", NULL},
    .launch = codex_launch,
    .read_screen = codex_read_screen,
    .compose = codex_compose,
    .on_hook = codex_on_hook,
    .on_line = codex_on_line,
    .line_marks = codex_line_marks,
    .answer = codex_answer,
};
