/*
 * Short forms of json-c. Getters take a NULL object, and give NULL, 0 or false for a member that is missing
 * or of another type, so they chain over input of any shape. Setters copy strings and take ownership of
 * objects.
 */
#pragma once

#include "common/error.h"

#include <json.h>
#include <stdint.h>

/* The largest whole number that every client can hold. json_int stops there, so that sums cannot overflow. */
#define JSON_LARGEST (INT64_C(1) << 53)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* Parses one JSON object or array strictly, to at most `depth` levels. */
json_object *json_parse(const char *text, size_t length, int depth, GError **error);
/* Parses what we wrote ourselves. NULL for NULL. */
json_object *json_load(const char *text);
/* Whether a reply could echo the request's `id`. If not, that becomes null. */
bool json_check_id(json_object *request, GError **error);
/* One line, valid until `value` changes or is freed. */
const char *json_text(json_object *value);

json_object *json_get(json_object *object, const char *key);
const char *json_str(json_object *object, const char *key);
int64_t json_int(json_object *object, const char *key);
bool json_flag(json_object *object, const char *key);
bool json_is(json_object *object, const char *key, const char *value);

size_t json_count(json_object *array);
json_object *json_at(json_object *array, size_t index);
/* A copy of an array of strings, and the reverse. NULL for NULL. */
char **json_to_strv(json_object *array);
json_object *json_from_strv(const char *const *strings);

void json_set(json_object *object, const char *key, json_object *value);
void json_set_str(json_object *object, const char *key, const char *value); /* NULL gives null */
void json_set_int(json_object *object, const char *key, int64_t value);
void json_set_bool(json_object *object, const char *key, bool value);

/* Appends a quoted string of valid UTF-8, or null, for replies that are too large to build as a tree. */
void json_append_string(GString *out, const char *text);

/* JSON_EACH (item, array) { ... } visits each element; `item_at` is its index. Anything else has no elements.
 */
#define JSON_EACH(item, array) \
    for (size_t item##_at = 0, item##_broke = 0; !item##_broke && item##_at < json_count(array); \
         item##_at++) \
        for (json_object *item = (item##_broke = 1, json_at(array, item##_at)); item##_broke; \
             item##_broke = 0)
