/* Tells when one file changes, through inotify. The file need not exist yet, but its directory must. */
#pragma once

#include <event2/event.h>
#include <stdint.h>
#include <sys/inotify.h>

struct watch;

/* Activates `wake` on the inotify events in `mask`. NULL means that the caller has to poll. */
struct watch *watch_new(const char *path, uint32_t mask, struct event *wake);
void watch_free(struct watch *watch);
