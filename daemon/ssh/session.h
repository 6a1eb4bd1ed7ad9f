/* One command on a host, through libssh. Everything here blocks, which is why it has a process of its own. */
#pragma once

#include "daemon/ssh/settings.h"

/*
 * Runs `command` with our standard streams as its own, until either side closes. Returns false, with nothing
 * read or written, unless the host's key is known and it accepts one of ours.
 */
bool session_run(const struct settings *settings, const char *command);
