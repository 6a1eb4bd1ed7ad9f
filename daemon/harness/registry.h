/* Every harness: the built-in ones, and those of manifests. Results live as long as the process. */
#pragma once

#include "daemon/harness/harness.h"

/* Reads a custom harness's manifest afresh. */
const struct harness *harness_find(const char *id, GError **error);
/* The harness of a stored agent, by the `harness` and `manifest` of its spec. It reads no file. */
const struct harness *harness_of(json_object *spec);

/* The usual context window of a model, for programs that report none; 0 if unknown. */
int64_t harness_model_window(const char *model);
