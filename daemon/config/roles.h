/*
 * Finds roles: in the project, from `cwd` up to the root of its repository; then the user's; then the
 * packaged ones. A NULL `cwd` leaves out the project. A file's name counts before any `name` in front matter,
 * so that the usual spawn reads one file and lists no directory. Nothing is cached.
 */
#pragma once

#include "daemon/config/role.h"

/* NULL, with ERR_CONFIG, if there is no such role. One that is broken is returned with its `error`. */
struct role *roles_find(const char *id, const char *cwd, GError **error);
/* Each role that a name leads to, broken ones too, in the order of look-up. */
GPtrArray *roles_list(const char *cwd);
