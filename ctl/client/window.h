/* Putting an agent's window on this terminal. */
#pragma once

#include "ctl/client/client.h"

/* Returns when the person detaches. `replace` gives this process to tmux, and returns only to fail. */
bool window_attach(struct client *client, const char *ref, bool replace, GError **error);
