/* For programs that load code of ours, from etc/shims. It reads its settings from the agent's directory. */
#pragma once

#include "daemon/harness/harness.h"

#define SHIM_FILE "shim.json"

/*
 * Writes SHIM_FILE: the harness's own `settings`, if any, and what every shim needs to enforce permissions.
 */
bool shim_write_settings(const struct session *session, json_object *settings, GError **error);
