#include "daemon/harness/claude/phases.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define RULE "────────────\n"
#define SIGN "❯\u00a0"
#define FOOTER "  ⏸ manual mode on · ? for shortcuts"

static void test_screens(void **state)
{
    static const struct {
        enum screen_kind kind;
        int x, y;
        const char *text, *styled;
    } cases[] = {
        {SCREEN_UNKNOWN, 0, 0, ""},
        {SCREEN_INPUT, 2, 1, RULE SIGN "\n" RULE FOOTER},
        {SCREEN_INPUT, 2, 3, "● Select login method:\n  ❯ 1. esc to interrupt\n" RULE SIGN "\n" RULE FOOTER},
        {SCREEN_INPUT, 2, 1, RULE SIGN "run it\n" RULE, RULE SIGN "\033[7mr\033[0;2mun it\n" RULE},
        {SCREEN_INPUT, 2, 1, RULE SIGN "Once fixed, send a message\n" RULE},
        {SCREEN_BUSY, 2, 1, RULE SIGN "\n" RULE "  esc to interrupt"},
        {SCREEN_DRAFT, 2, 1, RULE SIGN "run it\n" RULE, RULE SIGN "\033[38;5;2mrun it\n" RULE},
        {SCREEN_DRAFT, 7, 1, RULE SIGN "Try \"\n" RULE},
        {SCREEN_DRAFT, 3, 1, RULE SIGN "\n" RULE},
        {SCREEN_DRAFT, 2, 1, RULE SIGN "\n\n  third row\n" RULE},
        {SCREEN_DRAFT, 4, 1, RULE "! ls\n" RULE},
        {SCREEN_DRAFT, 5, 2, "─── ↑ 181 more ───\n  199\n  200\n" RULE},
        {SCREEN_DRAFT, 5, 1, "  199\n  200\n" RULE},
        {SCREEN_DIALOG, 1, 2,
         RULE " Trust this folder?\n ❯ No, exit\n   Yes\n enter to confirm · esc to cancel"},
        {SCREEN_DIALOG, 2, 2, RULE "  Which?\n  ❯ 1. A\n" RULE "  2. Chat about this"},
        {SCREEN_DIALOG, 1, 4, RULE SIGN "\n" RULE " Do you want to proceed?\n ❯ 1. Yes\n   2. No"},
        {SCREEN_LOGIN, 2, 1, "  Select login method:\n  ❯ 1. Claude account\n  esc to cancel"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct screen screen = {cases[i].text, cases[i].styled ?: cases[i].text, "", cases[i].x, cases[i].y};
        if (claude_read_screen(&screen) != cases[i].kind)
            fail_msg("read as %d, not %d:\n%s", claude_read_screen(&screen), cases[i].kind, screen.text);
    }
}

static void test_only_commands_are_escaped(void **state)
{
    static const char *const cases[][2] = {
        {"/review it", "\\/review it"},
        {"\n /clear", "\\\n /clear"},
        {"exit", "\\exit"},
        {":wq\n", "\\:wq\n"},
        {"/etc/hosts is wrong"},
        {"exit early"},
        {"see\n/review"},
        {"!ls"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *escaped = claude_escape(cases[i][0]);
        assert_string_equal(escaped, cases[i][1] ?: cases[i][0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_screens),
        cmocka_unit_test(test_only_commands_are_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
