/* Lists of strings, which they do not own. Like all memory here, they are kept until the process ends. */
#pragma once

#include <glib.h>

GPtrArray *list_new(void);
void list_add(GPtrArray *list, const char *item); /* NULL is left out */
GHashTable *list_to_set(GPtrArray *list);
/* The non-empty pieces of `text`, which is cut up in place. */
GPtrArray *list_split(char *text, size_t length, char separator);
GString *list_join(GPtrArray *list, char terminator);
/* For a message: the first few items, each on an indented line of its own after `label`. */
const char *list_show(GPtrArray *list, const char *label);

#define EACH(item, list) \
    for (const char *item, **item##_at = list_begin(list); (item = *item##_at); item##_at++)
const char **list_begin(GPtrArray *list);

/* LIST("a", "b") is a new list, without any NULL among them. */
GPtrArray *list_of_words(const char *const *words, size_t count);
#define WORDS(...) (const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *)
#define LIST(...) list_of_words(WORDS(__VA_ARGS__))
