/* The output of tmux's control mode. Each reply in it is read as a look at a pane, and as a list of panes. */
#include "daemon/tmux/pane.h"
#include "daemon/tmux/protocol.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static struct tmux_reply reply;

void __wrap_tmux_send(const char *commands, tmux_reply_fn *on_reply, void *data);
void __wrap_tmux_send(const char *commands, tmux_reply_fn *on_reply, void *data)
{
    on_reply(&reply, data);
}

static void on_sight(const struct sight *sight, void *answers)
{
    const struct screen *screen = sight->screen;
    g_assert_true(!screen ||
                  (!sight->error && screen->text && screen->styled && screen->title && screen->mark));
    ++*(int *)answers;
}

static void on_pane(const struct pane *pane, bool dead, void *answers)
{
    if (pane)
        g_assert_true(g_uuid_string_is_valid(pane->owner));
    else
        ++*(int *)answers;
}

void fuzz_one(const char *data, size_t size)
{
    g_autofree char *output = g_strndup(data, size);
    struct tmux_parser parser = {.fence = "fence"};
    for (char *rest = output; rest;) {
        if (tmux_parse(&parser, strsep(&rest, "\n")) != TMUX_REPLY)
            continue;
        reply = (struct tmux_reply){parser.error, (char **)parser.blocks->pdata, parser.blocks->len};
        int answers = 0;
        pane_look((struct pane){"%1", "3f9c2a71"}, on_sight, &answers);
        pane_list(on_pane, &answers);
        g_assert_cmpint(answers, ==, 2);
        tmux_parser_reset(&parser);
    }
    tmux_parser_reset(&parser);
}
