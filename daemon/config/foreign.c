#include "daemon/config/foreign.h"

#include "common/file.h"
#include "common/limits.h"
#include "common/text.h"
#include "daemon/config/document.h"
#include "daemon/config/reader.h"

#include <string.h>

char *foreign_read(const char *path, size_t *length, GError **error)
{
    /* Opening a FIFO would stall the loop. */
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return file_read(path, LIMIT_REQUEST, length, error);
    fail(error, ERR_CONFIG, "%s is not a regular file", path);
    return NULL;
}

char *foreign_follow_pointer(const char *file, const char *prefix)
{
    g_autofree char *text = foreign_read(file, NULL, NULL), *dir = g_path_get_dirname(file);
    return text && g_str_has_prefix(text, prefix)
               ? g_canonicalize_filename(g_strchomp(text + strlen(prefix)), dir)
               : NULL;
}

static json_object *load_json(const char *path, GError **error)
{
    size_t length;
    g_autofree char *bytes = foreign_read(path, &length, error);
    if (!bytes)
        return NULL;
    const char *text = bytes + (g_str_has_prefix(bytes, "\ufeff") ? strlen("\ufeff") : 0);
    if (text_is_blank(text))
        return json_object_new_object();
    json_tokener *tokener = json_tokener_new_ex(LIMIT_REQUEST_DEPTH);
    g_autoptr(json_object) settings = json_tokener_parse_ex(tokener, text, (int)strlen(text) + 1);
    enum json_tokener_error cause = json_tokener_get_error(tokener);
    size_t end = MIN(json_tokener_get_parse_end(tokener), strlen(text));
    json_tokener_free(tokener);
    if (json_object_is_type(settings, json_type_object) && !text[end])
        return g_steal_pointer(&settings);
    fail(error, ERR_CONFIG, "%s:%zu: broken JSON: %s", path, text_line_at(text, end) + 1,
         cause ? json_tokener_error_desc(cause) : "expected one object");
    return NULL;
}

/* What `on` or `1.10` means is for the file's own program to say. Any other scalar is text to all of them. */
static json_object *untyped_scalar(const yaml_node_t *node, const char *text)
{
    json_object *value = json_object_new_string(text);
    if (node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && g_ascii_isalnum(text[strspn(text, "+-.")]) &&
        !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-._")])
        json_object_set_serializer(value, json_object_userdata_to_json_string, strdup(text),
                                   json_object_free_userdata);
    return value;
}

/* The members that "<<" brings in from a mapping, or a list of them, yield to those that are there. */
static void inherit(json_object *object, json_object *from)
{
    JSON_EACH (each, from)
        inherit(object, each);
    if (!json_object_is_type(from, json_type_object))
        return;
    json_object_object_foreach (from, key, value)
        if (!json_object_object_get_ex(object, key, NULL))
            json_set(object, key, json_object_get(value));
}

/* Sets `*out` even on failure. */
static bool read_untyped(struct reader *reader, const yaml_node_t *node, int depth, json_object **out,
                         GError **error)
{
    *out = NULL;
    if (depth > READER_DEPTH || (reader->spent += READER_NODE_COST) > 2 * LIMIT_CONFIG_FILE)
        return fail(error, ERR_CONFIG, "aliases expand past the limit of %d levels or 2 MiB", READER_DEPTH);
    if (reader_is_null(node))
        return true;
    if (node->type == YAML_SCALAR_NODE) {
        const char *text = reader_scalar(reader, node, error);
        *out = text ? untyped_scalar(node, text) : NULL;
        return text;
    }
    bool ok = true;
    json_object *value = NULL;
    if (node->type == YAML_SEQUENCE_NODE) {
        *out = json_object_new_array();
        for (int *item = node->data.sequence.items.start; ok && item < node->data.sequence.items.top;
             item++) {
            ok = read_untyped(reader, reader_node(reader, *item), depth + 1, &value, error);
            json_object_array_add(*out, value);
        }
        return ok;
    }
    *out = json_object_new_object();
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; ok && pair < node->data.mapping.pairs.top;
         pair++) {
        const char *key = reader_scalar(reader, reader_node(reader, pair->key), error);
        if (!key)
            return false;
        ok = read_untyped(reader, reader_node(reader, pair->value), depth + 1, &value, error);
        if (strcmp(key, "<<") == 0) {
            inherit(*out, value);
            json_object_put(value);
        } else {
            json_set(*out, key, value);
        }
    }
    return ok;
}

static json_object *load_yaml(const char *path, GError **error)
{
    g_autofree char *text = document_read(path, error);
    if (!text)
        return NULL;
    g_auto(yaml_document_t) yaml = {0};
    struct reader reader = {&(struct document){path}, &yaml};
    g_autoptr(json_object) object = NULL;
    g_autoptr(GError) cause = NULL;
    if (reader_load(&reader, text, &cause) &&
        read_untyped(&reader, yaml_document_get_root_node(&yaml), 0, &object, &cause) &&
        (!object || json_object_is_type(object, json_type_object)))
        return object ? g_steal_pointer(&object) : json_object_new_object();
    fail(error, ERR_CONFIG, "%s:%zu: %s", path, reader.line + 1,
         cause ? cause->message : "expected lines of \"key: value\"");
    return NULL;
}

json_object *foreign_load(const char *path, GError **error)
{
    bool yaml = g_str_has_suffix(path, ".yaml") || g_str_has_suffix(path, ".yml");
    return yaml ? load_yaml(path, error) : load_json(path, error);
}

void foreign_merge(json_object *base, json_object *overlay)
{
    json_object_object_foreach (overlay, key, value) {
        if (json_object_is_type(value, json_type_object))
            foreign_merge(foreign_object(base, key), value);
        else
            json_set(base, key, json_object_get(value));
    }
}

json_object *foreign_object(json_object *object, const char *key)
{
    if (!json_object_is_type(json_get(object, key), json_type_object))
        json_set(object, key, json_object_new_object());
    return json_get(object, key);
}

json_object *foreign_array(json_object *object, const char *key)
{
    if (!json_object_is_type(json_get(object, key), json_type_array))
        json_set(object, key, json_object_new_array());
    return json_get(object, key);
}
