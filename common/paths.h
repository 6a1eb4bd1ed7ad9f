/* Where things are. The constant results live as long as the process; the others are the caller's to free. */
#pragma once

#include "common/error.h"

const char *path_config_dir(void);
const char *path_state_dir(void);
const char *path_runtime_dir(void);
const char *path_socket(void);
const char *path_database(void);

/* $XDG_RUNTIME_DIR, or NULL; whether a systemd user manager runs there; whether our socket is the default. */
const char *path_runtime_base(void);
bool path_has_manager(void);
bool path_socket_is_usual(void);

/* Installed files, found from the running program so that any prefix works: bin/, libexec/ and share/. */
char *path_bin(const char *name);
char *path_helper(const char *name);
char *path_packaged(const char *name);
/* Fails unless each of these helpers can be run. */
bool path_check_helpers(const char *const *names, GError **error);

/* Makes `path` and its parents, and insists that it is a directory of ours that nobody else can enter. */
bool path_make_private(const char *path, GError **error);
