/* What the daemon and its clients agree on about the systemd user units in systemd/. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define UNIT_SOCKET "subagentd.socket"
#define UNIT_SERVICE "subagentd.service"
#define UNIT_TMUX "subagentd-tmux.service"

/* Whether our socket is the one that the units of a running user manager would serve, if they are enabled. */
bool units_apply(void);

/*
 * Connecting to a socket of systemd's starts the daemon, so a lock tells whether one is behind it already.
 * The daemon takes it once it listens. The holder is 0 if there is none, and -1 if that cannot be told.
 */
void units_mark_running(void);
pid_t units_running_daemon(void);
