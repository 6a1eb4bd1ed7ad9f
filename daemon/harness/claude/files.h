/* Claude Code's own files. They are only ever read, and one that is missing or broken says nothing. */
#pragma once

#include "daemon/harness/harness.h"

/* The settings file that turns all hooks off for a launch in `cwd`, or NULL. */
char *claude_hooks_disabled_by(char **env, const char *cwd);
/* Whether the user has accepted the trust dialog for `dir`, or for a directory that covers it. */
bool claude_trusts(char **env, const char *dir);

/* The path of the status file of the session's program, or NULL. */
char *claude_find_status(const struct session *session);
/* Its `status` is idle, busy, shell or waiting (with `waitingFor`), since `statusUpdatedAt`. */
json_object *claude_read_status(const char *path);
