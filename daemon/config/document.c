#include "daemon/config/document.h"

#include "common/file.h"
#include "common/limits.h"
#include "common/text.h"

#include <string.h>
#include <sys/stat.h>
#include <yaml.h>

enum {
    MAX_DEPTH = 32,
    MAX_DEFINITIONS = 256, /* anchors and directives */
    MAX_TOKENS = 100000,
    NODE_COST = 16,
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_document_t, yaml_document_delete)

struct reader {
    const struct document *document;
    yaml_document_t *yaml;
    size_t line;  /* from 0, of what is being read */
    size_t spent; /* on the result so far, which aliases can make far larger than the text */
};

char *home_expand(const char *path)
{
    if (path[0] == '~' && (path[1] == '/' || !path[1]))
        return g_strconcat(g_get_home_dir(), path + 1, NULL);
    return g_strdup(path);
}

char *home_abbreviate(const char *path)
{
    const char *home = g_get_home_dir();
    bool inside = g_str_has_prefix(path, home) && path[strlen(home)] == '/';
    g_autofree char *shorter = inside ? g_strconcat("~", path + strlen(home), NULL) : g_strdup(path);
    return text_plain(shorter, -1);
}

bool document_exists(const char *path)
{
    struct stat st;
    return lstat(path, &st) == 0;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *document_list(const char *dir)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (*name != '.')
            g_ptr_array_add(paths, g_build_filename(dir, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

static size_t line_at(const char *text, size_t offset)
{
    size_t line = 0;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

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
             line_at(text, (size_t)(end - text)) + 1, *end ? "not UTF-8" : "there is a NUL");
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

static void open_parser(yaml_parser_t *parser, const char *text)
{
    if (!yaml_parser_initialize(parser))
        g_error("out of memory");
    yaml_parser_set_input_string(parser, (const unsigned char *)text, strlen(text));
}

/* libyaml's time is quadratic in depth and in definitions, so those are counted before it builds anything. */
static bool check_size(struct reader *reader, const char *text, GError **error)
{
    g_auto(yaml_parser_t) parser;
    open_parser(&parser, text);
    int depth = 0, definitions = 0, tokens = 0;
    for (yaml_token_t token; yaml_parser_scan(&parser, &token) && token.type != YAML_NO_TOKEN;) {
        yaml_token_type_t type = token.type;
        reader->line = token.start_mark.line;
        yaml_token_delete(&token);
        depth += type == YAML_BLOCK_SEQUENCE_START_TOKEN || type == YAML_BLOCK_MAPPING_START_TOKEN ||
                 type == YAML_FLOW_SEQUENCE_START_TOKEN || type == YAML_FLOW_MAPPING_START_TOKEN;
        depth -= depth && (type == YAML_BLOCK_END_TOKEN || type == YAML_FLOW_SEQUENCE_END_TOKEN ||
                           type == YAML_FLOW_MAPPING_END_TOKEN);
        definitions += type == YAML_ANCHOR_TOKEN || type == YAML_TAG_DIRECTIVE_TOKEN;
        if (depth > MAX_DEPTH)
            return fail(error, ERR_CONFIG, "nested past the limit of %d levels", MAX_DEPTH);
        if (definitions > MAX_DEFINITIONS)
            return fail(error, ERR_CONFIG, "past the limit of %d anchors", MAX_DEFINITIONS);
        if (++tokens > MAX_TOKENS)
            return fail(error, ERR_CONFIG, "past the limit of %d YAML tokens", MAX_TOKENS);
    }
    return true;
}

static bool is_null(const yaml_node_t *node)
{
    if (!node)
        return true;
    return node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           g_strv_contains(CHOICES("", "~", "null", "Null", "NULL"), (const char *)node->data.scalar.value);
}

/* Common slips, whose cause libyaml's messages do not name. */
static const char *find_hint(const char *text, size_t line)
{
    for (; line && strchr(text, '\n'); line--)
        text = strchr(text, '\n') + 1;
    text += strspn(text, " ");
    return *text == '\t'  ? "indent with spaces, not tabs"
           : *text == '`' ? "a line cannot start with a backquote"
                          : NULL;
}

static bool syntax_error(struct reader *reader, const yaml_parser_t *parser, const char *text, GError **error)
{
    bool unreadable = parser->error == YAML_READER_ERROR;
    reader->line = unreadable ? line_at(text, parser->problem_offset) : parser->problem_mark.line;
    const char *hint = find_hint(text, reader->line), *space = strstr(text, ":\u00a0");
    if (!hint && space && line_at(text, (size_t)(space - text)) <= reader->line) {
        reader->line = line_at(text, (size_t)(space - text));
        hint = "the space after the colon is a no-break space";
    }
    if (hint)
        return fail(error, ERR_CONFIG, "broken YAML: %s", hint);
    if (!parser->context || parser->context_mark.line == reader->line)
        return fail(error, ERR_CONFIG, "broken YAML: %s", parser->problem);
    return fail(error, ERR_CONFIG, "broken YAML: %s, %s from line %zu", parser->problem, parser->context,
                parser->context_mark.line + 1 + (size_t)reader->document->lines_before);
}

static bool load(struct reader *reader, const char *text, GError **error)
{
    if (!check_size(reader, text, error))
        return false;
    g_auto(yaml_parser_t) parser;
    open_parser(&parser, text);
    if (!yaml_parser_load(&parser, reader->yaml))
        return syntax_error(reader, &parser, text, error);
    for (;;) {
        g_auto(yaml_document_t) next = {0};
        if (!yaml_parser_load(&parser, &next))
            return syntax_error(reader, &parser, text, error);
        const yaml_node_t *root = yaml_document_get_root_node(&next);
        if (!root)
            return true;
        reader->line = next.start_mark.line;
        if (!is_null(root))
            return fail(error, ERR_CONFIG, "a second YAML document starts here; remove the \"---\"");
    }
}

static const yaml_node_t *node_at(struct reader *reader, int index)
{
    return yaml_document_get_node(reader->yaml, index);
}

static const char *read_scalar(struct reader *reader, const yaml_node_t *node, GError **error)
{
    reader->line = node->start_mark.line;
    if (node->type == YAML_MAPPING_NODE)
        fail(error, ERR_CONFIG, "expected one value; put text that has \"{\" or \": \" in quotes");
    else if (node->type != YAML_SCALAR_NODE)
        fail(error, ERR_CONFIG, "expected one value, not a list");
    else if ((reader->spent += node->data.scalar.length + NODE_COST) > 2 * LIMIT_CONFIG_FILE)
        fail(error, ERR_CONFIG, "aliases expand past the limit of 2 MiB");
    else if (strlen((const char *)node->data.scalar.value) != node->data.scalar.length)
        fail(error, ERR_CONFIG, "text cannot hold a NUL");
    else
        return (const char *)node->data.scalar.value;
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
        const char *name = read_scalar(reader, node_at(reader, pair->key), error);
        const char *value = name ? read_scalar(reader, node_at(reader, pair->value), error) : NULL;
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
        const char *text = read_scalar(reader, node, error);
        return text && split_scalar(field, list, text, error);
    }
    for (int *item = node->data.sequence.items.start; item < node->data.sequence.items.top; item++) {
        const char *text = read_scalar(reader, node_at(reader, *item), error);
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
        const char *text = read_scalar(reader, node, error);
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
    if (is_null(node))
        return true;
    reader->line = node->start_mark.line;
    if (node->type != YAML_MAPPING_NODE)
        return fail(error, ERR_CONFIG, "expected lines of \"key: value\"");
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top;
         pair++) {
        const char *key = read_scalar(reader, node_at(reader, pair->key), error);
        if (!key)
            return false;
        const struct field entry = {key, FIELD_OBJECT, .members = parent->members};
        const struct field *field = parent->type == FIELD_MAP ? &entry : find_field(parent->members, key);
        const yaml_node_t *value = node_at(reader, pair->value);
        if (!field) {
            if (!(document->other_key ? document->other_key(key, document->data, error)
                                      : schema_find(parent->members, key, error) != NULL))
                return false;
        } else if (json_get(object, field->name)) {
            g_autofree char *shown = text_summary(key, 60);
            return fail(error, ERR_CONFIG, "\"%s\" is set twice", shown);
        } else if (!is_null(value) && !read_member(reader, field, value, object, error)) {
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
    if (load(&reader, text, &cause) &&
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
    if (depth > MAX_DEPTH || (reader->spent += NODE_COST) > 2 * LIMIT_CONFIG_FILE)
        return fail(error, ERR_CONFIG, "aliases expand past the limit of %d levels or 2 MiB", MAX_DEPTH);
    if (is_null(node))
        return true;
    if (node->type == YAML_SCALAR_NODE) {
        const char *text = read_scalar(reader, node, error);
        *out = text ? untyped_scalar(node, text) : NULL;
        return text;
    }
    bool ok = true;
    json_object *value = NULL;
    if (node->type == YAML_SEQUENCE_NODE) {
        *out = json_object_new_array();
        for (int *item = node->data.sequence.items.start; ok && item < node->data.sequence.items.top;
             item++) {
            ok = read_untyped(reader, node_at(reader, *item), depth + 1, &value, error);
            json_object_array_add(*out, value);
        }
        return ok;
    }
    *out = json_object_new_object();
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; ok && pair < node->data.mapping.pairs.top;
         pair++) {
        const char *key = read_scalar(reader, node_at(reader, pair->key), error);
        if (!key)
            return false;
        ok = read_untyped(reader, node_at(reader, pair->value), depth + 1, &value, error);
        if (strcmp(key, "<<") == 0) {
            inherit(*out, value);
            json_object_put(value);
        } else {
            json_set(*out, key, value);
        }
    }
    return ok;
}

json_object *document_load_untyped(const char *path, GError **error)
{
    g_autofree char *text = document_read(path, error);
    if (!text)
        return NULL;
    g_auto(yaml_document_t) yaml = {0};
    struct reader reader = {&(struct document){path}, &yaml};
    g_autoptr(json_object) object = NULL;
    g_autoptr(GError) cause = NULL;
    if (load(&reader, text, &cause) &&
        read_untyped(&reader, yaml_document_get_root_node(&yaml), 0, &object, &cause) &&
        (!object || json_object_is_type(object, json_type_object)))
        return object ? g_steal_pointer(&object) : json_object_new_object();
    fail(error, ERR_CONFIG, "%s:%zu: %s", path, reader.line + 1,
         cause ? cause->message : "expected lines of \"key: value\"");
    return NULL;
}

bool document_is_yaml(const char *text)
{
    g_auto(yaml_document_t) yaml = {0};
    return load(&(struct reader){&(struct document){0}, &yaml}, text, NULL);
}
