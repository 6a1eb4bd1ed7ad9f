/* The program behind `subagentctl top`. It stands apart so that no other command loads curses. */
#include "common/duration.h"
#include "ctl/top/draw.h"
#include "ctl/top/keys.h"

#include <string.h>
#include <unistd.h>

static int64_t sooner(int64_t a, int64_t b)
{
    return a && b ? MIN(a, b) : a + b;
}

/* Sleeps until a key, a signal, a message or `until`. Ages are in minutes, so that is the longest sleep. */
static void await(struct top *top, int64_t until)
{
    const struct client *client = &top->link.client;
    struct pollfd fds[] = {
        {STDIN_FILENO, POLLIN}, {screen_signals(), POLLIN}, {client->connected ? client->fd : -1, POLLIN}};
    if (top->model.rows->len)
        until = sooner(until, client_clock() + MINUTE);
    int64_t left = until - client_clock();
    poll(fds, G_N_ELEMENTS(fds), until ? (int)MAX(left, 0) : -1);
    top->ended = !screen_handle_signals() || fds[0].revents & ~POLLIN;
}

/* Keys are handled before messages, so that they act on what was on the screen. */
static void run(struct top *top)
{
    while (!top->ended) {
        int64_t until = link_step(top);
        until = sooner(until, preview_step(top));
        draw(top);
        await(top, until);
        for (int key; !top->ended && (key = screen_key());)
            keys_handle(top, key);
    }
}

int main(int argc, char **argv)
{
    struct top top = {.link.all = argc > 1 && strcmp(argv[1], "--all") == 0};
    model_init(&top.model);
    g_autoptr(GError) error = NULL;
    if (link_open(&top, &error) && screen_open(&error)) {
        run(&top);
        screen_close();
    }
    link_close(&top);
    prompt_clear(&top.prompt);
    preview_clear(&top.preview);
    model_clear(&top.model);
    json_object_put(top.harnesses);
    json_object_put(top.roles);
    g_free(top.notice);
    if (error)
        out_complain("%s", error->message);
    return error ? error_exit_status(error) : 0;
}
