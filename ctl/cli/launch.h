/* What `run` and `exec` share: the command, and where and as whom it runs. */
#pragma once

#include "ctl/cli/args.h"

#define LAUNCH_OPERANDS OPERANDS({"COMMAND", VALUE_PROGRAM, VALUE_MANY})
/* clang-format off */
#define LAUNCH_FLAGS \
    {"on", VALUE_HOST, "HOST", "Run it on this SSH host; \"local\" by default", "host"}, \
    {"directory", VALUE_DIRECTORY, "DIR", "Run it in this directory of the host", .letter = 'C'}, \
    {"in", VALUE_REF, "REF", "Run it in that agent's directory", "in"}, \
    {"env", VALUE_TEXT, "NAME=VALUE", "Set a variable for it", "env", 'e', VALUE_MANY}, \
    {"sudo", .summary = "Run it as root", "sudo"}, \
    {"key", VALUE_TEXT, "KEY", "A repeat with the same key starts nothing", "key"}
/* clang-format on */

/* Adds `cwd`: as given for a host or an agent's tree, and otherwise from ours. `directory` may be NULL. */
bool launch_add_directory(json_object *params, const char *directory, GError **error);
/* Calls `method` so that the command starts once, even if the daemon goes before it replies. */
json_object *launch_submit(const struct args *args, struct client *client, const char *method,
                           GError **error);
