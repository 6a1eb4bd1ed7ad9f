#include "daemon/tmux/protocol.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static enum tmux_token feed(struct tmux_parser *parser, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    enum tmux_token token = TMUX_MORE;
    for (char **line = lines; *line; line++) {
        assert_int_equal(token, TMUX_MORE);
        token = tmux_parse(parser, *line);
    }
    return token;
}

static void a_screen_cannot_end_its_block(void **state)
{
    struct tmux_parser parser = {.fence = "FENCE"};
    assert_int_equal(feed(&parser,
                          "%begin 9 1 0\nfrom a hook\n%end 9 1 0\n%window-add @1\n"
                          "%begin 9 2 1\n%end 1 2 1\n%exit\n%end 9 2 1\n%begin 9 3 1\nFENCE\n%end 9 3 1"),
                     TMUX_REPLY);
    assert_int_equal(parser.blocks->len, 1);
    assert_string_equal(parser.blocks->pdata[0], "%end 1 2 1\n%exit\n");
    assert_null(parser.error);
    tmux_parser_reset(&parser);
}

static void an_error_is_reported_with_its_reply(void **state)
{
    struct tmux_parser parser = {.fence = "FENCE"};
    assert_int_equal(feed(&parser, "no server running"), TMUX_NOISE);
    assert_int_equal(
        feed(&parser, "%begin 9 2 1\nno such pane\n%error 9 2 1\n%begin 9 3 1\nFENCE\n%end 9 3 1"),
        TMUX_REPLY);
    assert_string_equal(parser.error, "no such pane");
    tmux_parser_reset(&parser);
}

static void quoting_leaves_nothing_to_expand(void **state)
{
    g_autoptr(GString) command = g_string_new("x");
    tmux_quote(command, "~/$A \"\\\n;é");
    assert_string_equal(command->str, "x \"\\176/\\044A \\042\\134\\012;\\303\\251\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_screen_cannot_end_its_block),
        cmocka_unit_test(an_error_is_reported_with_its_reply),
        cmocka_unit_test(quoting_leaves_nothing_to_expand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
