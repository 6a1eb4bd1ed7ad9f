/* The names that an SSH configuration gives to hosts. ssh can resolve a name, but cannot list them. */
#pragma once

#include <glib.h>

/* From `file`, or for NULL from ssh's own, and from the files that they include. Patterns are left out. */
GPtrArray *aliases_read(const char *file);
