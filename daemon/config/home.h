/* Paths as people write and read them, with `~` for the home directory. Results are the caller's to free. */
#pragma once

char *home_expand(const char *path);
/* For a message, so it is also plain text. */
char *home_abbreviate(const char *path);
