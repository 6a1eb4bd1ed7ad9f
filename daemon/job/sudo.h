/* How a shell becomes root's, and why it could not. No I/O. */
#pragma once

#include "common/error.h"

/*
 * The words to put before root's shell. Give a `password` only once it has proved to be needed and right, for
 * sudo would leave it to the shell otherwise.
 */
char *sudo_prefix(const char *password);
/* The error for a check that failed after sudo `said` this. */
void sudo_explain(const char *host, const char *said, GError **error);

/* Erases and frees text that may hold a password. */
void secret_free(char *secret);
