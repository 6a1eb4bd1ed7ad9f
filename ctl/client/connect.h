/* Reaches the daemon's socket, and starts the daemon if asked to. */
#pragma once

#include "common/error.h"

/* A descriptor, or -1 with errno set: to ENOENT if nothing listens. */
int connect_to_socket(const char *path);

/*
 * Both return a blocking descriptor whose peer runs as our own user, or -1. If nothing listens, the first
 * fails with ERR_UNREACHABLE and errno ENOENT, and the second starts the daemon.
 */
int connect_to_daemon(GError **error);
int connect_or_start_daemon(GError **error);
/* As the first, but it does not even have systemd start one. */
int connect_to_running_daemon(GError **error);
