/* The span scanner must find what json-c finds, and must stay inside text that was cut short. */
#include "ctl/client/span.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static const char *const keys[] = {"id", "ids", "i", "next", NULL};

static json_object *random_value(GRand *random, int depth, int kind)
{
    static const char *const pieces[] = {"\"", "\\", "{",  "}", "[",  "]",   ",",
                                         ":",  " ",  "id", "é", "\n", "null"};
    if (kind == 0)
        return NULL;
    if (kind == 1)
        return json_object_new_int(g_rand_int_range(random, -1000, 1000));
    if (kind == 2) {
        g_autoptr(GString) text = g_string_new(NULL);
        while (g_rand_int_range(random, 0, 5))
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        return json_object_new_string(text->str);
    }
    json_object *container = kind == 3 ? json_object_new_array() : json_object_new_object();
    for (int left = g_rand_int_range(random, 0, 5); left > 0; left--) {
        json_object *member = random_value(random, depth - 1, g_rand_int_range(random, 0, depth ? 5 : 3));
        if (kind == 3)
            json_object_array_add(container, member);
        else
            json_set(container, keys[g_rand_int_range(random, 0, 4)], member);
    }
    return container;
}

static void check(struct span span, json_object *expected, GStringChunk *strings)
{
    g_autoptr(json_object) loaded = span_load(span);
    assert_true(json_object_equal(loaded, expected));
    assert_int_equal(span_is_null(span), expected == NULL);
    if (json_object_is_type(expected, json_type_string))
        assert_string_equal(span_str(span, strings), json_object_get_string(expected));
    if (json_object_is_type(expected, json_type_int))
        assert_int_equal(span_int(span), json_object_get_int64(expected));

    size_t count = 0;
    for (struct span item = {0}; span_next(span.at, &item); count++)
        check(item, json_at(expected, count), strings);
    assert_int_equal(count, json_count(expected));

    struct span members[4];
    span_pick(span.at, keys, members);
    for (size_t i = 0; keys[i] && json_object_is_type(expected, json_type_object); i++)
        check(members[i], json_get(expected, keys[i]), strings);
}

static void agrees_with_json_c(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(json_object) value = random_value(random, 3, 4);
        g_autofree char *text = g_strdup(json_text(value));
        check(span_of(text), value, strings);
    }
}

static void stays_inside_cut_text(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 300; round++) {
        g_autoptr(json_object) value = random_value(random, 2, 4);
        const char *whole = json_text(value);
        for (size_t length = 0; length < strlen(whole); length++) {
            g_autofree char *cut = g_strndup(whole, length);
            struct span members[4];
            span_pick(cut, keys, members);
            for (size_t i = 0; keys[i]; i++)
                assert_true(!members[i].at || members[i].at + members[i].length <= cut + length);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_json_c),
                                       cmocka_unit_test(stays_inside_cut_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
