/*
 * Files that people write: their text, and YAML read into JSON by a table of fields. The table gives each
 * scalar its type, so `thinking: off` and `model: 4.10` stay text. Keys and choices match in any letter case,
 * with or without `_` and `-`. An empty value counts as absent. Errors are ERR_CONFIG, and start with the
 * file and line.
 */
#pragma once

#include "common/schema.h"

/* How a FIELD_STRINGS reads when it is written as one scalar. With neither, that is its only item. */
enum {
    FIELD_ARGV = 1 << 8,   /* split like a shell line; in either form, `~/` is expanded in each word */
    FIELD_COMMAS = 1 << 9, /* split at commas outside parentheses */
};

struct document {
    const char *path;
    int lines_before; /* in the file, ahead of the YAML */
    /* Decides about a key that the table lacks; without this, it is refused. */
    bool (*other_key)(const char *key, void *data, GError **error);
    void *data;
};

/* A regular file of UTF-8 within the size limit, without its BOM and with LF line ends. */
char *document_read(const char *path, GError **error);
/* An object, which is empty if the text is. */
json_object *document_parse(const struct document *document, const char *text, const struct field *fields,
                            GError **error);
json_object *document_load(const char *path, const struct field *fields, GError **error);
/* Whether it would parse, whatever its keys. */
bool document_is_yaml(const char *text);
/* Whether two keys or choices match. */
bool document_same_word(const char *a, const char *b);
