/* However a stream is cut into reads, the splitter gives the same lines, refusals and offsets. */
#include "common/lines.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum {
    LIMIT = 12
};

static void drain(struct lines *lines, GString *seen)
{
    char *line;
    size_t length;
    for (enum line_result result; (result = lines_next(lines, &line, &length));)
        if (result == LINE_OK)
            g_string_append_printf(seen, "%s@%d ", line, (int)lines->offset);
        else
            g_string_append(seen, "long ");
}

static void any_split_gives_the_same_lines(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) stream = g_string_new(NULL), expected = g_string_new(NULL),
                           seen = g_string_new(NULL);
        for (int letter = 'a'; letter < 'k'; letter++) {
            g_autofree char *line = g_strnfill((size_t)g_rand_int_range(random, 0, 3 * LIMIT), (char)letter);
            g_string_append_printf(stream, "%s\n", line);
            g_string_append_printf(expected, strlen(line) > LIMIT ? "long " : "%s@%d ", line,
                                   (int)stream->len);
        }
        g_auto(lines_t) lines = {.limit = LIMIT};
        for (size_t at = 0, size; at < stream->len; at += size) {
            size = (size_t)g_rand_int_range(random, 1, (int)MIN(stream->len - at, 40) + 1);
            lines_feed(&lines, stream->str + at, size);
            drain(&lines, seen);
            assert_int_equal(lines_fed(&lines), at + size);
        }
        assert_string_equal(seen->str, expected->str);
        assert_null(lines.buffer);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_split_gives_the_same_lines)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
