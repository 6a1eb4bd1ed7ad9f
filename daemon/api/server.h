/* The control socket: listens, and admits only clients of our own user. */
#pragma once

#include "common/error.h"

/* The caller holds the state directory's lock. */
bool server_start(GError **error);
void server_stop(void);
