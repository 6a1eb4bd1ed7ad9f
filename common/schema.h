/*
 * Describes the members of a JSON object once: the parameters and results of methods, and the keys of
 * configuration files. Validation and the OpenRPC document both come from these tables, which end with `{0}`.
 */
#pragma once

#include "common/json.h"

enum field_type {
    FIELD_STRING, /* valid UTF-8 without NUL; one of `choices` if there are any */
    FIELD_PATH,   /* any bytes but NUL */
    FIELD_BOOL,
    FIELD_INT,      /* whole, and not negative */
    FIELD_DURATION, /* "90s" or milliseconds; checking turns it into milliseconds */
    FIELD_STRINGS,  /* an array of strings of any bytes but NUL */
    FIELD_ENV,      /* an array of "NAME=value" */
    FIELD_OBJECT,   /* with `members`, or anything if there are none */
    FIELD_MAP,      /* an object with any keys, whose values have `members` */
    FIELD_ARRAY,    /* of objects with `members` */
    FIELD_INCLUDE,  /* no member itself: stands for `members` */
};

enum field_flags {
    FIELD_REQUIRED = 1,
    FIELD_NULLABLE = 2, /* in a result: present, and null when unknown */
    FIELD_ABRIDGED = 4, /* an array in a result, whose items may lack any member */
};

struct field {
    const char *name;
    enum field_type type;
    const char *summary;
    unsigned flags;
    const char *const *choices;
    const struct field *members;
};

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The fields with includes expanded. Free with g_ptr_array_unref. */
GPtrArray *schema_fields(const struct field *fields);
/* On failure the message suggests the nearest name. */
const struct field *schema_find(const struct field *fields, const char *name, GError **error);
/* Checks the member of `object` that `field` describes. The message starts with the field's name. */
bool schema_check_member(const struct field *field, json_object *object, GError **error);
/* Checks a whole object: no unknown member and none missing. A null member counts as absent. */
bool schema_check(const struct field *fields, json_object *object, GError **error);

/* The JSON Schema of one field's value, and of an object. Durations in results are always FIELD_INT. */
json_object *schema_describe_field(const struct field *field);
json_object *schema_describe(const struct field *fields);
