/* The rolling tail against a naive model, which keeps every byte and a flag for each that says if it is gone.
 */
#include "common/file.h"
#include "common/limits.h"
#include "common/tail.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>
#include <unistd.h>

#define REPLACEMENT "\xef\xbf\xbd"

static void append_noise(GString *stream, GRand *random, int pieces)
{
    static const char *const texts[] = {"a",        "\n",       "é",    "€",    "😀",
                                        "\xe2\x82", "\xf0\x9f", "\x80", "\xff", "\xed\xa0\x80"};
    while (pieces-- > 0) {
        int choice = g_rand_int_range(random, 0, G_N_ELEMENTS(texts) + 2);
        if (choice < (int)G_N_ELEMENTS(texts))
            g_string_append(stream, texts[choice]);
        else
            g_string_append_c(stream, choice % 2 ? '\0' : (char)g_rand_int(random));
    }
}

static bool is_cut_short(const char *bytes, size_t left)
{
    unsigned char lead = (unsigned char)*bytes;
    size_t needed = lead >= 0xf5 ? 1 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc2 ? 2 : 1;
    for (size_t i = 1; i < MIN(left, needed); i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return false;
    return left < needed;
}

/* Decodes adjacent bytes one character at a time, and returns how many were used. */
static size_t model_decode(GString *text, const char *bytes, size_t length, bool final)
{
    size_t at = 0;
    while (at < length && !is_cut_short(bytes + at, length - at)) {
        size_t size = (size_t)g_utf8_skip[(unsigned char)bytes[at]];
        bool valid = size <= length - at && g_utf8_validate_len(bytes + at, size, NULL);
        g_string_append_len(text, valid ? bytes + at : REPLACEMENT, valid ? (gssize)size : 3);
        at += valid ? size : 1;
    }
    if (at < length && final)
        g_string_append(text, REPLACEMENT);
    return final ? length : at;
}

struct model {
    GString *bytes, *gone;
    size_t limit;
    int64_t evicted, skipped;
};

static void model_add(struct model *model, const char *bytes, size_t length, bool skipped)
{
    g_string_append_len(model->bytes, bytes, (gssize)length);
    for (size_t i = 0; i < length; i++)
        g_string_append_c(model->gone, skipped);
    model->skipped += skipped ? (int64_t)length : 0;
    size_t held = 0;
    for (size_t i = model->gone->len; i-- > 0;) {
        if (!model->gone->str[i] && ++held > model->limit) {
            model->gone->str[i] = true;
            model->evicted++;
        }
    }
}

/* All that a reader at `*cursor` can get now. */
static void model_read(const struct model *model, size_t *cursor, bool ended, GString *text, int64_t *dropped)
{
    size_t length = model->bytes->len;
    for (size_t end = *cursor; end < length;) {
        bool gap = model->gone->str[end];
        while (end < length && model->gone->str[end] == gap)
            end++;
        size_t size = end - *cursor;
        if (gap)
            g_string_append_printf(text, "%s[%zu byte%s dropped]\n", *cursor ? "\n" : "", size,
                                   size == 1 ? "" : "s");
        *dropped += gap ? (int64_t)size : 0;
        *cursor += gap ? size : model_decode(text, model->bytes->str + *cursor, size, ended || end < length);
    }
}

static void check_reader(const struct tail *tail, const struct model *model, size_t *cursor, bool ended)
{
    g_autoptr(GString) expected = g_string_new(NULL);
    g_autoptr(GString) got = g_string_new(NULL);
    int64_t from = (int64_t)*cursor, dropped = 0;
    model_read(model, cursor, ended, expected, &dropped);
    for (bool more = true; more;) {
        g_auto(tail_page_t) page = {0};
        tail_read(tail, from, ended, &page);
        assert_true(g_utf8_validate_len(page.text->str, page.text->len, NULL));
        assert_in_range(page.cursor - page.dropped - from, 0, LIMIT_PAGE);
        g_string_append(got, page.text->str);
        dropped -= page.dropped;
        from = page.cursor;
        more = page.more;
    }
    assert_true(g_string_equal(got, expected));
    assert_int_equal(from, *cursor);
    assert_int_equal(dropped, 0);
}

/* `scale` is the number of characters in a typical write. */
static void run_stream(guint32 seed, int scale, int writes)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) stream = g_string_new(NULL);
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GString) gone = g_string_new(NULL);
    append_noise(stream, random, scale * writes);
    struct model model = {bytes, gone, (size_t)g_rand_int_range(random, scale, scale * 12)};
    struct tail tail = {.limit = model.limit};
    size_t cursor = 0;
    while (bytes->len < stream->len) {
        size_t wanted = (size_t)g_rand_int_range(random, 0, scale * 4),
               length = MIN(wanted, stream->len - bytes->len);
        const char *next = stream->str + bytes->len;
        bool skip = g_rand_int_range(random, 0, 6) == 0;
        if (skip)
            tail_skip(&tail, (int64_t)length);
        else
            tail_append(&tail, next, length);
        model_add(&model, next, length, skip);
        assert_int_equal(tail.evicted, model.evicted);
        assert_int_equal(tail.skipped, model.skipped);
        if (g_rand_int_range(random, 0, 4) == 0)
            check_reader(&tail, &model, &cursor, false);
    }
    check_reader(&tail, &model, &cursor, true);
    assert_int_equal(cursor, stream->len);
    check_reader(&tail, &model, &(size_t){0}, true);
    tail_clear(&tail);
}

static void small_streams_match_the_model(void **state)
{
    for (guint32 seed = 0; seed < 1000; seed++)
        run_stream(seed, 2, 30);
}

static void streams_of_several_pages_match_the_model(void **state)
{
    for (guint32 seed = 0; seed < 3; seed++)
        run_stream(seed, 300000, 5);
}

static int make_file(void **state)
{
    int fd = g_file_open_tmp(NULL, (char **)state, NULL);
    return fd < 0 ? -1 : close(fd);
}

static int remove_file(void **state)
{
    g_autofree char *path = *state;
    return unlink(path);
}

static void a_file_is_paged_from_its_last_bytes(void **state)
{
    g_autoptr(GString) content = g_string_new(NULL);
    while (content->len < LIMIT_TAIL + 99)
        g_string_append(content, "€");
    assert_true(file_write(*state, content->str, (gssize)content->len, NULL));
    /* The end cuts a character short, and the start of the window falls between two. */
    int64_t end = (int64_t)LIMIT_TAIL + 30, from = 3;
    g_autoptr(GString) expected = g_string_new("\n[27 bytes dropped]\n");
    model_decode(expected, content->str + 30, LIMIT_TAIL, true);
    assert_true(g_str_has_suffix(expected->str, "€" REPLACEMENT));

    g_autoptr(GString) got = g_string_new(NULL);
    for (bool more = true; more;) {
        g_auto(tail_page_t) page = {0};
        assert_true(tail_read_file(*state, from, end, 0, true, &page, NULL));
        g_string_append(got, page.text->str);
        from = page.cursor;
        more = page.more;
    }
    assert_true(g_string_equal(got, expected));
    assert_int_equal(from, end);
    assert_int_equal(tail_file_last_lines(*state, 1), content->len - LIMIT_TAIL);
}

static void a_missing_file_is_empty(void **state)
{
    g_auto(tail_page_t) page = {0};
    assert_true(tail_read_file("/nonexistent/log", 0, -1, 0, true, &page, NULL));
    assert_string_equal(page.text->str, "");
    assert_false(page.more);
    assert_int_equal(tail_file_last_lines("/nonexistent/log", 5), 0);
}

static void last_lines_match_a_count_from_the_start(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 100; round++) {
        g_autoptr(GString) content = g_string_new(NULL);
        append_noise(content, random, g_rand_int_range(random, 0, round % 10 ? 40 : 100000));
        assert_true(file_write(*state, content->str, (gssize)content->len, NULL));
        g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(size_t));
        for (size_t at = 0; at <= content->len; at++)
            if (at == 0 || at == content->len || content->str[at - 1] == '\n')
                g_array_append_val(starts, at);
        guint lines = (guint)g_rand_int_range(random, 0, (int)starts->len + 2);
        assert_int_equal(tail_file_last_lines(*state, lines),
                         g_array_index(starts, size_t, lines < starts->len ? starts->len - 1 - lines : 0));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_streams_match_the_model),
        cmocka_unit_test(streams_of_several_pages_match_the_model),
        cmocka_unit_test(a_file_is_paged_from_its_last_bytes),
        cmocka_unit_test(a_missing_file_is_empty),
        cmocka_unit_test(last_lines_match_a_count_from_the_start),
    };
    return cmocka_run_group_tests(tests, make_file, remove_file);
}
