#include "daemon/git/list.h"

#include "daemon/git/helper.h"

#include <string.h>

#define SHOWN_ITEMS 20

GPtrArray *list_new(void)
{
    return keep(g_ptr_array_new());
}

void list_add(GPtrArray *list, const char *item)
{
    if (item)
        g_ptr_array_add(list, (void *)item);
}

const char **list_begin(GPtrArray *list)
{
    const char **items = keep(g_new0(const char *, list->len + 1));
    for (guint i = 0; i < list->len; i++)
        items[i] = list->pdata[i];
    return items;
}

GHashTable *list_to_set(GPtrArray *list)
{
    GHashTable *set = keep(g_hash_table_new(g_str_hash, g_str_equal));
    EACH (item, list)
        g_hash_table_add(set, (void *)item);
    return set;
}

GPtrArray *list_split(char *text, size_t length, char separator)
{
    GPtrArray *list = list_new();
    for (char *at = text, *end; at < text + length; at = end + 1) {
        end = strchrnul(at, separator);
        *end = '\0';
        if (*at)
            list_add(list, at);
    }
    return list;
}

GString *list_join(GPtrArray *list, char terminator)
{
    GString *text = keep(g_string_new(NULL));
    EACH (item, list)
        g_string_append_c(g_string_append(text, item), terminator);
    return text;
}

const char *list_show(GPtrArray *list, const char *label)
{
    GString *text = keep(g_string_new(NULL));
    for (guint i = 0; i < MIN(list->len, SHOWN_ITEMS); i++)
        g_string_append_printf(text, "\n  %s%s", label, (char *)list->pdata[i]);
    if (list->len > SHOWN_ITEMS)
        g_string_append_printf(text, "\n  %sand %u more", label, list->len - SHOWN_ITEMS);
    return text->str;
}

GPtrArray *list_of_words(const char *const *words, size_t count)
{
    GPtrArray *list = list_new();
    for (size_t i = 0; i < count; i++)
        list_add(list, words[i]);
    return list;
}
