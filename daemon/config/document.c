#include "daemon/config/document.h"

#include "common/file.h"
#include "common/limits.h"
#include "common/text.h"
#include "daemon/config/home.h"
#include "daemon/config/reader.h"

#include <string.h>
#include <sys/stat.h>

char *document_read(const char *path, GError **error)
{
    g_autofree char *shown = home_abbreviate(path);
    struct stat st;
    /* Opening a FIFO would stall the loop. */
    if (stat(path, &st) == 0 && !S_ISREG(st.st_mode)) {
        fail(error, ERR_CONFIG, "%s is not a regular file", shown);
        return NULL;
    }
    size_t length;
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = file_read(path, LIMIT_CONFIG_FILE, &length, &cause);
    const char *end;
    if (!text) {
        fail(error, ERR_CONFIG, "%s", cause->message);
        return NULL;
    }
    if (!g_utf8_validate_len(text, length, &end)) {
        fail(error, ERR_CONFIG, "%s:%zu: %s; save the file as UTF-8 text", shown,
             text_line_at(text, (size_t)(end - text)) + 1, *end ? "not UTF-8" : "there is a NUL");
        return NULL;
    }
    char *out = text;
    for (const char *at = text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0); *at; at++) {
        if (*at != '\r')
            *out++ = *at;
        else if (at[1] != '\n')
            *out++ = '\n';
    }
    *out = '\0';
    return g_steal_pointer(&text);
}

bool document_same_word(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "_-");
        b += strspn(b, "_-");
        if (!*a || g_ascii_tolower(*a) != g_ascii_tolower(*b))
            return !*a && !*b;
    }
}

static const char *find_word(const char *const *words, const char *word)
{
    for (; words && *words; words++)
        if (document_same_word(*words, word))
            return *words;
    return NULL;
}

static json_object *new_path(const char *text)
{
    g_autofree char *path = home_expand(text);
    return json_object_new_string(path);
}

/* Text that does not fit the type stays a string, for the schema to refuse in its own words. */
static json_object *typed_value(const struct field *field, const char *text)
{
    gint64 number;
    if (field->type == FIELD_INT && g_ascii_string_to_signed(text, 10, 0, G_MAXINT32, &number, NULL))
        return json_object_new_int64(number);
    if (field->type == FIELD_BOOL && find_word(CHOICES("true", "yes", "on"), text))
        return json_object_new_boolean(true);
    if (field->type == FIELD_BOOL && find_word(CHOICES("false", "no", "off"), text))
        return json_object_new_boolean(false);
    if (field->type == FIELD_PATH)
        return new_path(text);
    const char *choice = find_word(field->choices, text);
    return json_object_new_string(choice ? choice : text);
}

static void add_item(const struct field *field, json_object *list, const char *text)
{
    json_object_array_add(list, field->flags & FIELD_ARGV ? new_path(text) : json_object_new_string(text));
}

static bool split_scalar(const struct field *field, json_object *list, const char *text, GError **error)
{
    if (field->flags & FIELD_ARGV) {
        g_auto(GStrv) words = NULL;
        if (!g_shell_parse_argv(text, NULL, &words, NULL))
            return fail(error, ERR_CONFIG, "the command is empty, or has an open quote");
        for (char **word = words; *word; word++)
            add_item(field, list, *word);
        return true;
    }
    int depth = 0;
    for (const char *start = text, *at = text;; at++) {
        depth += (*at == '(') - (*at == ')');
        if (!*at || (*at == ',' && depth <= 0 && field->flags & FIELD_COMMAS)) {
            g_autofree char *item = g_strstrip(g_strndup(start, (size_t)(at - start)));
            if (*item)
                add_item(field, list, item);
            start = at + 1;
        }
        if (!*at)
            return true;
    }
}

static bool read_variables(struct reader *reader, const yaml_node_t *node, json_object *list, GError **error)
{
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top;
         pair++) {
        const char *name = reader_scalar(reader, reader_node(reader, pair->key), error);
        const char *value = name ? reader_scalar(reader, reader_node(reader, pair->value), error) : NULL;
        if (!value)
            return false;
        g_autofree char *entry = g_strconcat(name, "=", value, NULL);
        json_object_array_add(list, json_object_new_string(entry));
    }
    return true;
}

static bool read_list(struct reader *reader, const struct field *field, const yaml_node_t *node,
                      json_object *list, GError **error)
{
    if (node->type == YAML_MAPPING_NODE)
        return field->type == FIELD_ENV ? read_variables(reader, node, list, error)
                                        : fail(error, ERR_CONFIG, "expected a list, like [a, b]");
    if (node->type == YAML_SCALAR_NODE) {
        const char *text = reader_scalar(reader, node, error);
        return text && split_scalar(field, list, text, error);
    }
    for (int *item = node->data.sequence.items.start; item < node->data.sequence.items.top; item++) {
        const char *text = reader_scalar(reader, reader_node(reader, *item), error);
        if (!text)
            return false;
        add_item(field, list, text);
    }
    return true;
}

static bool read_mapping(struct reader *reader, const struct field *parent, const yaml_node_t *node,
                         json_object *object, GError **error);

static bool read_member(struct reader *reader, const struct field *field, const yaml_node_t *node,
                        json_object *object, GError **error)
{
    bool nested = field->type == FIELD_OBJECT || field->type == FIELD_MAP, ok;
    if (nested) {
        json_set(object, field->name, json_object_new_object());
        ok = read_mapping(reader, field, node, json_get(object, field->name), error);
    } else if (field->type == FIELD_STRINGS || field->type == FIELD_ENV) {
        json_set(object, field->name, json_object_new_array());
        ok = read_list(reader, field, node, json_get(object, field->name), error);
    } else {
        const char *text = reader_scalar(reader, node, error);
        if ((ok = text != NULL))
            json_set(object, field->name, typed_value(field, text));
    }
    if (!ok) {
        g_autofree char *shown = text_summary(field->name, 60);
        g_prefix_error(error, "%s: ", shown);
    }
    return ok && (nested || schema_check_member(field, object, error));
}

static const struct field *find_field(const struct field *fields, const char *key)
{
    for (; fields && fields->name; fields++) {
        const struct field *found = fields->type == FIELD_INCLUDE           ? find_field(fields->members, key)
                                    : document_same_word(fields->name, key) ? fields
                                                                            : NULL;
        if (found)
            return found;
    }
    return NULL;
}

static bool read_mapping(struct reader *reader, const struct field *parent, const yaml_node_t *node,
                         json_object *object, GError **error)
{
    const struct document *document = reader->document;
    if (reader_is_null(node))
        return true;
    reader->line = node->start_mark.line;
    if (node->type != YAML_MAPPING_NODE)
        return fail(error, ERR_CONFIG, "expected lines of \"key: value\"");
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top;
         pair++) {
        const char *key = reader_scalar(reader, reader_node(reader, pair->key), error);
        if (!key)
            return false;
        const struct field entry = {key, FIELD_OBJECT, .members = parent->members};
        const struct field *field = parent->type == FIELD_MAP ? &entry : find_field(parent->members, key);
        const yaml_node_t *value = reader_node(reader, pair->value);
        if (!field) {
            if (!(document->other_key ? document->other_key(key, document->data, error)
                                      : schema_find(parent->members, key, error) != NULL))
                return false;
        } else if (json_get(object, field->name)) {
            g_autofree char *shown = text_summary(key, 60);
            return fail(error, ERR_CONFIG, "\"%s\" is set twice", shown);
        } else if (!reader_is_null(value) && !read_member(reader, field, value, object, error)) {
            return false;
        }
    }
    return true;
}

json_object *document_parse(const struct document *document, const char *text, const struct field *fields,
                            GError **error)
{
    g_auto(yaml_document_t) yaml = {0};
    struct reader reader = {document, &yaml};
    const struct field root = {.type = FIELD_OBJECT, .members = fields};
    g_autoptr(json_object) object = json_object_new_object();
    g_autoptr(GError) cause = NULL;
    if (reader_load(&reader, text, &cause) &&
        read_mapping(&reader, &root, yaml_document_get_root_node(&yaml), object, &cause))
        return g_steal_pointer(&object);
    g_autofree char *shown = home_abbreviate(document->path);
    fail(error, ERR_CONFIG, "%s:%zu: %s", shown, reader.line + 1 + (size_t)document->lines_before,
         cause->message);
    return NULL;
}

json_object *document_load(const char *path, const struct field *fields, GError **error)
{
    g_autofree char *text = document_read(path, error);
    return text ? document_parse(&(struct document){path}, text, fields, error) : NULL;
}

bool document_is_yaml(const char *text)
{
    g_auto(yaml_document_t) yaml = {0};
    return reader_load(&(struct reader){&(struct document){0}, &yaml}, text, NULL);
}
