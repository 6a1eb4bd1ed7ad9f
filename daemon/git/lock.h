/* Named locks that all helpers share. None is inherited, and each ends with the process at the latest. */
#pragma once

#include <sys/types.h>

/* Waits for it. */
void lock(const char *name);
void unlock(const char *name);
/* The helper that holds the lock, or 0. */
pid_t lock_holder(const char *name);
