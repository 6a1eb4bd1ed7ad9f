#include "daemon/config/reader.h"

#include "common/limits.h"
#include "common/text.h"

#include <string.h>

enum {
    MAX_DEFINITIONS = 256, /* anchors and directives */
    MAX_TOKENS = 100000,
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)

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
        if (depth > READER_DEPTH)
            return fail(error, ERR_CONFIG, "nested past the limit of %d levels", READER_DEPTH);
        if (definitions > MAX_DEFINITIONS)
            return fail(error, ERR_CONFIG, "past the limit of %d anchors", MAX_DEFINITIONS);
        if (++tokens > MAX_TOKENS)
            return fail(error, ERR_CONFIG, "past the limit of %d YAML tokens", MAX_TOKENS);
    }
    return true;
}

bool reader_is_null(const yaml_node_t *node)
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
    reader->line = unreadable ? text_line_at(text, parser->problem_offset) : parser->problem_mark.line;
    const char *hint = find_hint(text, reader->line), *space = strstr(text, ":\u00a0");
    if (!hint && space && text_line_at(text, (size_t)(space - text)) <= reader->line) {
        reader->line = text_line_at(text, (size_t)(space - text));
        hint = "the space after the colon is a no-break space";
    }
    if (hint)
        return fail(error, ERR_CONFIG, "broken YAML: %s", hint);
    if (!parser->context || parser->context_mark.line == reader->line)
        return fail(error, ERR_CONFIG, "broken YAML: %s", parser->problem);
    return fail(error, ERR_CONFIG, "broken YAML: %s, %s from line %zu", parser->problem, parser->context,
                parser->context_mark.line + 1 + (size_t)reader->document->lines_before);
}

bool reader_load(struct reader *reader, const char *text, GError **error)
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
        if (!reader_is_null(root))
            return fail(error, ERR_CONFIG, "a second YAML document starts here; remove the \"---\"");
    }
}

const yaml_node_t *reader_node(struct reader *reader, int index)
{
    return yaml_document_get_node(reader->yaml, index);
}

const char *reader_scalar(struct reader *reader, const yaml_node_t *node, GError **error)
{
    reader->line = node->start_mark.line;
    if (node->type == YAML_MAPPING_NODE)
        fail(error, ERR_CONFIG, "expected one value; put text that has \"{\" or \": \" in quotes");
    else if (node->type != YAML_SCALAR_NODE)
        fail(error, ERR_CONFIG, "expected one value, not a list");
    else if ((reader->spent += node->data.scalar.length + READER_NODE_COST) > 2 * LIMIT_CONFIG_FILE)
        fail(error, ERR_CONFIG, "aliases expand past the limit of 2 MiB");
    else if (strlen((const char *)node->data.scalar.value) != node->data.scalar.length)
        fail(error, ERR_CONFIG, "text cannot hold a NUL");
    else
        return (const char *)node->data.scalar.value;
    return NULL;
}
