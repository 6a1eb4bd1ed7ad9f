#include "ctl/client/span.h"

#include <stdlib.h>
#include <string.h>

static const char *skip_string(const char *at)
{
    for (at++; *at && *at != '"'; at++)
        if (*at == '\\' && at[1])
            at++;
    return at + (*at == '"');
}

/* Brackets and backslashes are rare, so it jumps between them; the quotes on the way say if one is in a
 * string. */
static const char *skip_container(const char *at)
{
    bool in_string = false;
    for (int depth = 0;; at++) {
        size_t run = strcspn(at, "{}[]\\");
        unsigned char quotes = 0;
        for (size_t i = 0; i < run; i++)
            quotes ^= at[i] == '"';
        in_string ^= quotes;
        at += run;
        if (!*at)
            return at;
        if (in_string)
            at += *at == '\\' && at[1];
        else if (*at == '{' || *at == '[')
            depth++;
        else if (--depth == 0)
            return at + 1;
    }
}

static const char *skip_value(const char *at)
{
    if (*at == '"')
        return skip_string(at);
    if (*at == '{' || *at == '[')
        return skip_container(at);
    while (*at && *at != ',' && *at != '}' && *at != ']')
        at++;
    return at;
}

struct span span_of(const char *text)
{
    while (*text == ' ' || *text == ',' || *text == ':')
        text++;
    return (struct span){text, (size_t)(skip_value(text) - text)};
}

void span_pick(const char *object, const char *const *keys, struct span *values)
{
    for (size_t i = 0; keys[i]; i++)
        values[i] = (struct span){0};
    if (!object || *object != '{')
        return;
    for (struct span key = span_of(object + 1); key.length > 1 && *key.at == '"';) {
        struct span value = span_of(key.at + key.length);
        size_t length = key.length - 2;
        for (size_t i = 0; keys[i]; i++) {
            if (*keys[i] == key.at[1] && strncmp(keys[i], key.at + 1, length) == 0 && !keys[i][length]) {
                values[i] = value;
                break;
            }
        }
        key = span_of(value.at + value.length);
    }
}

bool span_next(const char *array, struct span *item)
{
    if (!array || *array != '[')
        return false;
    *item = span_of(item->at ? item->at + item->length : array + 1);
    return item->length > 0;
}

bool span_is_null(struct span span)
{
    return !span.length || *span.at == 'n';
}

int64_t span_int(struct span span)
{
    return span.length ? strtoll(span.at, NULL, 10) : 0;
}

const char *span_str(struct span span, GStringChunk *strings)
{
    if (span.length < 2 || *span.at != '"')
        return NULL;
    if (!memchr(span.at, '\\', span.length))
        return g_string_chunk_insert_len(strings, span.at + 1, (gssize)span.length - 2);
    g_autoptr(json_object) string = span_load(span);
    return string ? g_string_chunk_insert(strings, json_object_get_string(string)) : NULL;
}

json_object *span_load(struct span span)
{
    g_autofree char *text = g_strndup(span.at, span.length);
    return json_load(text);
}
