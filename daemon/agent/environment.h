/* An agent's environment. It may hold secrets, so it lives only in the runtime directory, and a reboot erases
 * it. */
#pragma once

#include "common/error.h"

bool environment_save(const char *id, char *const *env, GError **error);
char **environment_load(const char *id, GError **error);
bool environment_exists(const char *id);
void environment_remove(const char *id);
/* Removes those that a daemon was writing, here or into a launch file, when it died. */
void environment_remove_drafts(void);
