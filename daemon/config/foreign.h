/*
 * Other programs' settings, for which we have no table of fields. Errors are ERR_CONFIG, and name the file.
 */
#pragma once

#include "common/json.h"

/* The bytes of a regular file of at most 8 MiB. */
char *foreign_read(const char *path, size_t *length, GError **error);
/* The path that a one-line file of git's holds after `prefix`, made absolute, or NULL. */
char *foreign_follow_pointer(const char *file, const char *prefix);
/*
 * An object, from YAML if the name says so and else from JSON that may have comments. Its json_text reads the
 * same to that file's program as the file did.
 */
json_object *foreign_load(const char *path, GError **error);
/* Objects are merged member by member. Any other value of `overlay`, such as an array, replaces the other. */
void foreign_merge(json_object *base, json_object *overlay);

/* The member of `object` that is an object, or an array, made so if it is not. */
json_object *foreign_object(json_object *object, const char *key);
json_object *foreign_array(json_object *object, const char *key);
