/* What `spawn` and `send` share: where a prompt comes from, and handing it over exactly once. */
#pragma once

#include "ctl/cli/args.h"

/* clang-format off */
#define PROMPT_FLAGS \
    {"file", VALUE_FILE, "FILE", "Read the prompt from this file", .letter = 'f'}, \
    {"context", VALUE_FILE, "FILE", "Put this file's text before the prompt", .traits = VALUE_MANY}, \
    {"wait", .summary = "Wait for the answer, and print it", .letter = 'w'}, \
    {"key", VALUE_TEXT, "KEY", "A repeat with the same key gives the first result, and starts nothing", "key"}
/* clang-format on */

/* Sets `prompt`, from the second operand, --file or stdin, and `context`. */
bool prompt_read(const struct args *args, json_object *params, GError **error);
/* Calls `method`, again if the daemon goes before it replies, and shows the result's warnings. */
json_object *prompt_submit(struct client *client, const char *method, json_object *params, GError **error);
