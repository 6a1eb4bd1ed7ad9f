/*
 * Custom harnesses: a YAML manifest says how to run a program, which then reports by signals or by its exit.
 */
#pragma once

#include "daemon/harness/harness.h"

/* The checked manifest, with its defaults filled in. */
json_object *manifest_parse(const char *path, const char *text, GError **error);
/* Equal manifests of one id give the same harness, which lives as long as the process. */
const struct harness *manifest_harness(const char *id, json_object *manifest);
