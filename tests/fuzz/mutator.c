/*
 * Mutates JSON lines without breaking their syntax, which few changes of mere bytes would get past: it moves
 * whole lines, and replaces single values with awkward ones.
 */
#include "common/json.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

#define TIMES_6(text) text text text text text text

static const char *const awkward[] = {
    "null",
    "true",
    "false",
    "0",
    "1",
    "-1",
    "9223372036854775807",
    "-9223372036854775808",
    "1e999",
    "NaN",
    "\"\"",
    "\"\xff\"",
    "\"a\\u0000b\"",
    "\"\\ud800\"",
    "\"\\u001b[2J\\n\"",
    "[]",
    "{}",
    "[null]",
    "[{}]",
    TIMES_6("[[[[[[[") TIMES_6("]]]]]]]"),
};

static size_t pick(GRand *random, size_t count)
{
    return g_rand_int(random) % count;
}

static json_object *other_value(json_object *value, GRand *random)
{
    if (!json_object_is_type(value, json_type_string) || g_rand_boolean(random)) {
        const char *text = awkward[pick(random, G_N_ELEMENTS(awkward))];
        return json_object_new_double_s(0, text); /* which is written as `text` */
    }
    char bytes[256];
    g_strlcpy(bytes, json_object_get_string(value), sizeof bytes);
    size_t length = LLVMFuzzerMutate((uint8_t *)bytes, strlen(bytes), sizeof bytes);
    return json_object_new_string_len(bytes, (int)length);
}

/* Returns false if `value` has no member or item to change. */
static bool change_inside(json_object *value, GRand *random)
{
    if (json_count(value)) {
        size_t index = pick(random, json_count(value));
        json_object *item = json_at(value, index);
        if (!pick(random, 5) || !change_inside(item, random))
            json_object_array_put_idx(value, index, other_value(item, random));
        return true;
    }
    if (!json_object_is_type(value, json_type_object) || !json_object_object_length(value))
        return false;
    struct lh_entry *entry = json_object_get_object(value)->head;
    for (size_t index = pick(random, (size_t)json_object_object_length(value)); index > 0; index--)
        entry = entry->next;
    if (!pick(random, 5) || !change_inside(lh_entry_v(entry), random))
        json_set(value, lh_entry_k(entry), other_value(lh_entry_v(entry), random));
    return true;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree char *text = g_strndup((const char *)data, size);
    if (!text || !*text || !pick(random, 4))
        return LLVMFuzzerMutate(data, size, most);

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    size_t count = g_strv_length(lines);
    char **line = &lines[pick(random, count)], *other = lines[pick(random, count)];
    g_autofree char *old = *line;
    g_autoptr(json_object) value = json_load(old);
    if (pick(random, 4) && change_inside(value, random))
        *line = g_strdup(json_text(value));
    else
        *line = g_rand_boolean(random) ? g_strconcat(old, "\n", other, NULL) : g_strdup("");

    g_autofree char *changed = g_strjoinv("\n", lines);
    size = MIN(strlen(changed), most);
    memcpy(data, changed, size);
    return size;
}
