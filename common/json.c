#include "common/json.h"

#include "common/limits.h"

#include <math.h>
#include <string.h>

static bool nests_deeper(json_object *value, int depth)
{
    bool is_array = json_object_is_type(value, json_type_array);
    if (!is_array && !json_object_is_type(value, json_type_object))
        return false;
    bool deeper = depth == 0;
    if (is_array) {
        JSON_EACH (item, value)
            deeper = deeper || nests_deeper(item, depth - 1);
    } else {
        json_object_object_foreach (value, key, member) {
            (void)key;
            deeper = deeper || nests_deeper(member, depth - 1);
        }
    }
    return deeper;
}

json_object *json_parse(const char *text, size_t length, int depth, GError **error)
{
    /* json-c counts a scalar as a level, and the one that we add for that may hold an empty container. */
    json_tokener *tokener = json_tokener_new_ex(depth + 1);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    json_object *value = json_tokener_parse_ex(tokener, text, (int)length);
    enum json_tokener_error cause = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);

    if (cause == json_tokener_error_depth || nests_deeper(value, depth))
        fail(error, ERR_LIMIT, "JSON is nested past the limit of %d levels", depth);
    else if (cause == json_tokener_continue)
        fail(error, ERR_PARSE, "malformed JSON: it ends too early, at byte %zu", end);
    else if (cause != json_tokener_success)
        fail(error, ERR_PARSE, "malformed JSON at byte %zu: %s", end, json_tokener_error_desc(cause));
    else if (end < length)
        fail(error, ERR_PARSE, "malformed JSON at byte %zu: text follows the value", end);
    else if (!json_object_is_type(value, json_type_object) && !json_object_is_type(value, json_type_array))
        fail(error, ERR_REQUEST, "expected a JSON object");
    else
        return value;
    json_object_put(value);
    return NULL;
}

json_object *json_load(const char *text)
{
    if (!text)
        return NULL;
    /* What we wrote may hold a part of any line that we read, inside levels of our own. */
    size_t length = strlen(text);
    json_tokener *tokener = json_tokener_new_ex((int)MIN(length / 2 + 2, 2 * (size_t)LIMIT_SESSION_DEPTH));
    json_object *value = json_tokener_parse_ex(tokener, text, (int)length + 1);
    json_tokener_free(tokener);
    return value;
}

bool json_check_id(json_object *request, GError **error)
{
    json_object *id = json_get(request, "id");
    if (!id || json_object_is_type(id, json_type_int))
        return true;
    if (json_object_is_type(id, json_type_string) &&
        g_utf8_validate(json_object_get_string(id), json_object_get_string_len(id), NULL))
        return true;
    /* json-c takes NaN and "1.", and writes them back as they came. */
    if (json_object_is_type(id, json_type_double) && isfinite(json_object_get_double(id))) {
        json_set(request, "id", json_object_new_double(json_object_get_double(id)));
        return true;
    }
    json_set(request, "id", NULL);
    return fail(error, ERR_REQUEST, "\"id\" must be a number or a string of UTF-8");
}

const char *json_text(json_object *value)
{
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
}

json_object *json_get(json_object *object, const char *key)
{
    return json_object_object_get(object, key);
}

static json_object *typed(json_object *object, const char *key, json_type type)
{
    json_object *value = json_get(object, key);
    return json_object_is_type(value, type) ? value : NULL;
}

const char *json_str(json_object *object, const char *key)
{
    return json_object_get_string(typed(object, key, json_type_string));
}

int64_t json_int(json_object *object, const char *key)
{
    int64_t number = json_object_get_int64(typed(object, key, json_type_int));
    return CLAMP(number, -JSON_LARGEST, JSON_LARGEST);
}

bool json_flag(json_object *object, const char *key)
{
    return json_object_get_boolean(typed(object, key, json_type_boolean));
}

bool json_is(json_object *object, const char *key, const char *value)
{
    return g_strcmp0(json_str(object, key), value) == 0;
}

size_t json_count(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

json_object *json_at(json_object *array, size_t index)
{
    return index < json_count(array) ? json_object_array_get_idx(array, index) : NULL;
}

char **json_to_strv(json_object *array)
{
    if (!array)
        return NULL;
    size_t count = json_count(array);
    char **strings = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        strings[i] = g_strdup(json_object_get_string(json_at(array, i)));
    return strings;
}

json_object *json_from_strv(const char *const *strings)
{
    if (!strings)
        return NULL;
    json_object *array = json_object_new_array();
    for (; *strings; strings++)
        json_object_array_add(array, json_object_new_string(*strings));
    return array;
}

void json_set(json_object *object, const char *key, json_object *value)
{
    json_object_object_add(object, key, value);
}

void json_set_str(json_object *object, const char *key, const char *value)
{
    json_set(object, key, value ? json_object_new_string(value) : NULL);
}

void json_set_int(json_object *object, const char *key, int64_t value)
{
    json_set(object, key, json_object_new_int64(value));
}

void json_set_bool(json_object *object, const char *key, bool value)
{
    json_set(object, key, json_object_new_boolean(value));
}

void json_append_string(GString *out, const char *text)
{
    const char *end = text;
    while (end && (unsigned char)*end >= ' ' && (unsigned char)*end < 0x80 && *end != '"' && *end != '\\')
        end++;
    if (end && !*end) {
        g_string_append_c(out, '"');
        g_string_append_len(out, text, end - text);
        g_string_append_c(out, '"');
        return;
    }
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    g_autoptr(json_object) string = valid ? json_object_new_string(valid) : NULL;
    g_string_append(out, json_text(string));
}
