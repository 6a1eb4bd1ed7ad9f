/* Small files, and descriptors that close themselves. */
#pragma once

#include "common/error.h"

#include <stdint.h>
#include <sys/types.h>

/* `auto_fd int fd = open(...)` is closed when it leaves scope, unless it is negative. */
#define auto_fd __attribute__((cleanup(fd_close)))
void fd_close(int *fd);

/* Writes all of `data`, or fails with errno set. */
bool fd_write(int fd, const void *data, size_t length);
/* The same, but on a full disk it waits for room. Not for the daemon, whose loop must never wait. */
bool fd_write_patiently(int fd, const void *data, size_t length);

/*
 * Publishes a 0600 file whole, by rename. It survives a crash of ours, but is not synced. -1 means a string.
 */
bool file_write(const char *path, const void *data, gssize length, GError **error);
/* Reads a file or pipe of at most `limit` bytes, and adds a NUL. `length` may be NULL. */
char *file_read(const char *path, size_t limit, size_t *length, GError **error);
/* The same for a descriptor, which errors call `name`. */
char *fd_read(int fd, const char *name, size_t limit, size_t *length, GError **error);
/* Whether anything has this name, even a dangling link. */
bool file_exists(const char *path);
/* The paths in `dir`, sorted and without hidden ones. Empty if it cannot be read. */
GPtrArray *dir_list(const char *dir);
/* -1 if there is no such file. */
int64_t file_size(const char *path);
/* The other process that has locked the file with fcntl: 0 if there is none, -1 if that cannot be told. */
pid_t file_lock_holder(const char *path);
