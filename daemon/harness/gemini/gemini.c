#include "daemon/harness/gemini/gemini.h"

#include "common/schema.h"

const struct harness gemini_harness = {
    .id = "gemini",
    .program = "gemini",
    .color = "#4796e4",
    .sigil = "✦",
    .tested_version = "0.72.0",
    .sentinel = "AfterAgent hook, then idle",
    .abilities = CAN_MODEL | CAN_PERMISSIONS | CAN_TRUST | CAN_RESUME | CAN_COUNT_TURNS,
    .role = ROLE_NATIVE,
    .delivery = DELIVER_TERMINAL,
    .start_ms = 30000,
    /* An Enter within 40 ms of a paste is taken for a line break. */
    .enter_delay_ms = 150,
    .drops_pastes = true,
    .stop_keys = CHOICES("Escape"),
    .clear_keys = CHOICES("C-c"),
    .profile = &gemini_profile,
    .setup = gemini_setup,
    .launch = gemini_launch,
    .read_screen = gemini_read_screen,
    .compose = gemini_compose,
    .on_hook = gemini_on_hook,
    .on_line = gemini_on_line,
    .line_marks = CHOICES("$rewindTo", "{\"sessionId\"", "\"type\":\"user\"", "\"type\":\"gemini\"",
                          "\"type\":\"info\"", "\"type\":\"error\""),
    .on_screen = gemini_on_screen,
    .lost_prompt = gemini_lost_prompt,
    .answer = gemini_answer,
};
