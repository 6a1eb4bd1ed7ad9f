/* One daemon at a time has the state directory. Its lock file says where that daemon, or the last, listens.
 */
#pragma once

#include "common/error.h"

/* Holds the lock for the life of the process. Fails with ERR_REFUSED if another daemon has it. */
bool tenure_begin(GError **error);

/*
 * With the store open: refuses if we are a private daemon, and the open agents here have their windows in
 * another daemon's tmux server, out of our reach. Otherwise writes down our own sockets.
 */
bool tenure_confirm(GError **error);
