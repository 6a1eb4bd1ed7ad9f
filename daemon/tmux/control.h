/*
 * The one control-mode client of the private tmux server. It connects, starting the server if need be, when
 * there is something to send. Commands run in the order sent. A server that is merely slow is waited for.
 */
#pragma once

#include "common/error.h"

struct tmux_reply {
    const char *error; /* NULL on success; if the connection was lost, the commands may have run */
    char *const *blocks;
    size_t count;
};

typedef void tmux_reply_fn(const struct tmux_reply *reply, void *data);

/* Sends one line of commands. `on_reply`, if any, is called once, from the loop. */
void tmux_send(const char *commands, tmux_reply_fn *on_reply, void *data);

const char *tmux_socket(void);
/* The absolute path of the tmux program. */
char *tmux_program(GError **error);
/* Whether a server may be running. If not, there are no panes to ask about. */
bool tmux_may_exist(void);
