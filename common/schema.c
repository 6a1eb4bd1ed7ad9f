#include "common/schema.h"

#include "common/duration.h"
#include "common/text.h"

#include <string.h>

static void expand(const struct field *fields, GPtrArray *all)
{
    for (; fields && fields->name; fields++) {
        if (fields->type == FIELD_INCLUDE)
            expand(fields->members, all);
        else
            g_ptr_array_add(all, (void *)fields);
    }
}

GPtrArray *schema_fields(const struct field *fields)
{
    GPtrArray *all = g_ptr_array_new();
    expand(fields, all);
    return all;
}

const struct field *schema_find(const struct field *fields, const char *name, GError **error)
{
    g_autoptr(GPtrArray) all = schema_fields(fields);
    for (guint i = 0; i < all->len; i++) {
        const struct field *field = all->pdata[i];
        if (strcmp(field->name, name) == 0)
            return field;
        all->pdata[i] = (void *)field->name;
    }
    g_ptr_array_add(all, NULL);
    g_autofree char *shown = text_summary(name, 60),
                    *hint = text_suggest(name, (const char *const *)all->pdata);
    fail(error, ERR_USAGE, "unknown key \"%s\"%s", shown, hint);
    return NULL;
}

static bool wrong(json_object *value, const char *wanted, GError **error)
{
    g_autofree char *shown = text_summary(json_text(value), 60);
    return fail(error, ERR_USAGE, "%s is not %s", shown, wanted);
}

static bool check_bytes(json_object *value, GError **error)
{
    if (!json_object_is_type(value, json_type_string))
        return wrong(value, "a string", error);
    size_t length = strlen(json_object_get_string(value));
    return length == (size_t)json_object_get_string_len(value) ||
           fail(error, ERR_USAGE, "there is a NUL at byte %zu", length);
}

static bool check_string(const struct field *field, json_object *value, GError **error)
{
    if (!check_bytes(value, error))
        return false;
    const char *text = json_object_get_string(value), *end;
    if (!g_utf8_validate(text, -1, &end))
        return fail(error, ERR_USAGE, "not valid UTF-8 at byte %td", end - text);
    if (!field->choices || g_strv_contains(field->choices, text))
        return true;
    g_autofree char *choices = g_strjoinv(", ", (char **)field->choices);
    g_autofree char *wanted = g_strconcat("one of ", choices, NULL);
    return wrong(value, wanted, error);
}

static bool check_count(json_object *value, GError **error)
{
    return (json_object_is_type(value, json_type_int) && json_object_get_int64(value) >= 0 &&
            json_object_get_int64(value) <= JSON_LARGEST) ||
           wrong(value, "a whole number", error);
}

static bool check_item(const struct field *field, json_object *item, GError **error)
{
    if (field->type == FIELD_ARRAY)
        return schema_check(field->members, item, error);
    if (!check_bytes(item, error))
        return false;
    const char *text = json_object_get_string(item);
    return field->type != FIELD_ENV || (*text != '=' && strchr(text, '=')) ||
           wrong(item, "NAME=value", error);
}

static bool check_map(const struct field *field, json_object *map, GError **error)
{
    if (!json_object_is_type(map, json_type_object))
        return wrong(map, "an object", error);
    json_object_object_foreach (map, key, value) {
        if (!schema_check(field->members, value, error)) {
            g_prefix_error(error, "%s: ", key);
            return false;
        }
    }
    return true;
}

static bool check_value(const struct field *field, json_object *object, GError **error)
{
    json_object *value = json_get(object, field->name);
    int64_t ms;
    switch (field->type) {
    case FIELD_STRING:
        return check_string(field, value, error);
    case FIELD_PATH:
        return check_bytes(value, error);
    case FIELD_BOOL:
        return json_object_is_type(value, json_type_boolean) || wrong(value, "true or false", error);
    case FIELD_INT:
        return check_count(value, error);
    case FIELD_DURATION:
        if (!json_object_is_type(value, json_type_string))
            return check_count(value, error);
        if (!duration_parse(json_object_get_string(value), &ms, error))
            return false;
        json_set_int(object, field->name, ms);
        return true;
    case FIELD_STRINGS:
    case FIELD_ENV:
    case FIELD_ARRAY:
        JSON_EACH (item, value)
            if (!check_item(field, item, error))
                return false;
        return json_object_is_type(value, json_type_array) || wrong(value, "a list", error);
    case FIELD_MAP:
        return check_map(field, value, error);
    default:
        if (field->members)
            return schema_check(field->members, value, error);
        return json_object_is_type(value, json_type_object) || wrong(value, "an object", error);
    }
}

bool schema_check_member(const struct field *field, json_object *object, GError **error)
{
    if (!json_get(object, field->name))
        return !(field->flags & FIELD_REQUIRED) || fail(error, ERR_USAGE, "%s is missing", field->name);
    if (check_value(field, object, error))
        return true;
    g_prefix_error(error, "%s: ", field->name);
    return false;
}

bool schema_check(const struct field *fields, json_object *object, GError **error)
{
    if (!json_object_is_type(object, json_type_object))
        return wrong(object, "an object", error);
    for (struct lh_entry *entry = json_object_get_object(object)->head; entry; entry = entry->next)
        if (!schema_find(fields, lh_entry_k(entry), error))
            return false;
    g_autoptr(GPtrArray) all = schema_fields(fields);
    for (guint i = 0; i < all->len; i++)
        if (!schema_check_member(all->pdata[i], object, error))
            return false;
    return true;
}

json_object *schema_describe_field(const struct field *field)
{
    static const char *const types[] = {
        [FIELD_STRING] = "string", [FIELD_PATH] = "string",     [FIELD_BOOL] = "boolean",
        [FIELD_INT] = "integer",   [FIELD_DURATION] = "string", [FIELD_STRINGS] = "array",
        [FIELD_ENV] = "array",     [FIELD_OBJECT] = "object",   [FIELD_MAP] = "object",
        [FIELD_ARRAY] = "array",
    };
    json_object *schema = field->type == FIELD_OBJECT && field->members ? schema_describe(field->members)
                                                                        : json_object_new_object();
    const char *other = field->flags & FIELD_NULLABLE   ? "null"
                        : field->type == FIELD_DURATION ? "integer"
                                                        : NULL;
    if (other)
        json_set(schema, "type", json_from_strv(CHOICES(types[field->type], other)));
    else
        json_set_str(schema, "type", types[field->type]);
    if (field->summary)
        json_set_str(schema, "description", field->summary);
    if (field->choices) {
        json_set(schema, "enum", json_from_strv(field->choices));
        if (field->flags & FIELD_NULLABLE)
            json_object_array_add(json_get(schema, "enum"), NULL);
    }
    if (field->type == FIELD_STRINGS || field->type == FIELD_ENV)
        json_set(schema, "items", schema_describe_field(&(struct field){.type = FIELD_STRING}));
    else if (field->type == FIELD_ARRAY)
        json_set(schema, "items", schema_describe(field->members));
    else if (field->type == FIELD_MAP)
        json_set(schema, "additionalProperties", schema_describe(field->members));
    if (field->flags & FIELD_ABRIDGED)
        json_object_object_del(json_get(schema, "items"), "required");
    return schema;
}

json_object *schema_describe(const struct field *fields)
{
    json_object *schema = json_object_new_object();
    json_object *properties = json_object_new_object(), *required = json_object_new_array();
    g_autoptr(GPtrArray) all = schema_fields(fields);
    for (guint i = 0; i < all->len; i++) {
        const struct field *field = all->pdata[i];
        json_set(properties, field->name, schema_describe_field(field));
        if (field->flags & (FIELD_REQUIRED | FIELD_NULLABLE))
            json_object_array_add(required, json_object_new_string(field->name));
    }
    json_set_str(schema, "type", "object");
    json_set(schema, "properties", properties);
    json_set(schema, "required", required);
    json_set_bool(schema, "additionalProperties", fields == NULL);
    return schema;
}
