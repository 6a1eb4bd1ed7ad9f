/* The control socket: listens, and admits only clients of our own user. */
#pragma once

#include "common/error.h"

/* The caller holds the state directory's lock. */
bool server_start(GError **error);
void server_stop(void);
/* For a daemon that cannot start: gives the reason to the clients that wait at a socket of systemd's. */
void server_turn_away(const GError *reason);
