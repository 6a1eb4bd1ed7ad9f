#include "common/duration.h"
#include "common/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void expect(char *got, const char *wanted)
{
    assert_string_equal(got, wanted);
    g_free(got);
}

static void plain_text_holds_no_controls(void **state)
{
    expect(text_plain("a\033[31mb\033[0m\tc\r\n", -1), "ab\tc\n");
    expect(text_plain("\033]52;c;c2VjcmV0\ax\033]0;title\033\\y\033(Bz", -1), "xyz");
    expect(text_plain("\302\233"
                      "2J é\377\177",
                      -1),
           "2J é\357\277\275");
    expect(text_plain("\033]never closed\nnext\033", -1), "\nnext");
}

static void summaries_fit_one_line(void **state)
{
    expect(text_summary("\n  one\n\n\ttwo  ", 20), "one two");
    expect(text_summary("日本語です", 5), "日本語です");
    expect(text_summary("日本語ですね", 5), "日本語で…");
}

static void slugs_end_at_a_word(void **state)
{
    expect(text_slug("Add retries to the uploader", 20), "add-retries-to-the");
    expect(text_slug("#(touch x) Café", 20), "touch-x-cafe");
    expect(text_slug("Supercalifragilistic", 5), "super");
    expect(text_slug("日本語", 20), "");
}

static void durations_need_a_unit(void **state)
{
    int64_t ms;
    assert_true(duration_parse("1h 30M", &ms, NULL));
    assert_int_equal(ms, 90 * MINUTE);
    assert_true(duration_parse("0.5s", &ms, NULL));
    assert_int_equal(ms, 500);
    assert_true(duration_parse("0", &ms, NULL));
    assert_int_equal(ms, 0);
    const char *const bad[] = {"", "90", "-1s", "s", "1x", "1.2.3s", "5months", "99999999999999999999d"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(duration_parse(bad[i], &ms, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_text_holds_no_controls),
        cmocka_unit_test(summaries_fit_one_line),
        cmocka_unit_test(slugs_end_at_a_word),
        cmocka_unit_test(durations_need_a_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
