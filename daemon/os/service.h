/* Life under systemd. Without it, none of this has any effect. */
#pragma once

#include "common/error.h"

/* `managed` says that we are subagentd.service, whose cgroup is emptied whenever it stops. */
void service_init(bool managed);
bool service_is_managed(void);

/* The listening socket that systemd passed, or -1. */
int service_socket(void);

/*
 * Reports that we serve, and from then on feeds the watchdog from the loop, so that a stuck loop starves it.
 */
void service_ready(void);
void service_stopping(void);
/* The line that `systemctl status` shows. */
bool service_wants_status(void);
void service_set_status(const char *line);

/*
 * The one way out of the daemon's cgroup, which setsid does not leave. Adds to `argv` the words that make the
 * command after them run in a scope of its own, with the same pid and descriptors, and with `env`. Takes
 * `env` and returns the one to start those words with.
 */
char **service_escape(const char *kind, GStrvBuilder *argv, char **env);
/* The same for a tmux client, whose words first have systemd start the server's unit. */
char **service_start_tmux(GStrvBuilder *argv, char **env);
