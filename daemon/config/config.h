/* The user's config.yaml, checked, with defaults filled in and durations in milliseconds. */
#pragma once

#include "daemon/config/settings.h"

/* On failure the configuration in force stays, and the message names the file and line. */
bool config_load(GError **error);
/* Valid until the next load. `max_agents` (0 is no limit), `max_depth`, `linger` and `retention` are always
 * there. */
json_object *config(void);
/* The entry of `repos` for the repository at this absolute path, or NULL. */
json_object *config_repo(const char *path);
/* The entry of `harnesses` for this id, or NULL. */
json_object *config_harness(const char *id);
