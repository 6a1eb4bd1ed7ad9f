/* Every harness: the built-in ones, and those of manifests. Results live as long as the process. */
#pragma once

#include "daemon/harness/harness.h"

/* Reads a custom harness's manifest afresh. */
const struct harness *harness_find(const char *id, GError **error);
/* The harness of a stored agent, by the `harness` and `manifest` of its spec. It reads no file. */
const struct harness *harness_of(json_object *spec);
/* The first of the coding programs that is installed for this client. It is never `shell`. */
const struct harness *harness_default(char *const *env, const char *cwd, GError **error);

/* Every id, broken manifests' too. Free with g_strfreev. */
char **harness_ids(void);
/* The manifest that defines `id`, to be freed; NULL if there is none. */
char *harness_path(const char *id);
/* The program, found on the client's PATH, and the arguments that the configuration gives it. */
json_object *harness_command(const struct harness *harness, char *const *env, const char *cwd,
                             GError **error);

/* The built-in harness that has `model`, in lower case, among its `model_aliases`, or NULL. */
const struct harness *harness_of_alias(const char *model);
