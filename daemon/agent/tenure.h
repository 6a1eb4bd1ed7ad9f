/*
 * One daemon at a time has the state directory. Its lock file says where that daemon, or the last, listens.
 */
#pragma once

#include "common/error.h"

/* Holds the lock for the life of the process. Fails with ERR_REFUSED if a later try may get it. */
bool tenure_begin(GError **error);

/*
 * With the store open: refuses if we are a private daemon, and the open agents here have their windows in
 * another daemon's tmux server, out of our reach. Otherwise writes down our own sockets.
 */
bool tenure_confirm(GError **error);
/* Tells a second daemon whether we are here to stay, or are starting or ending and so worth waiting for. */
void tenure_set_serving(bool serving);
