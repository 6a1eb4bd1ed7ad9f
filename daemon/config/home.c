#include "daemon/config/home.h"

#include "common/text.h"

#include <string.h>

char *home_expand(const char *path)
{
    if (path[0] == '~' && (path[1] == '/' || !path[1]))
        return g_strconcat(g_get_home_dir(), path + 1, NULL);
    return g_strdup(path);
}

char *home_abbreviate(const char *path)
{
    const char *home = g_get_home_dir();
    bool inside = g_str_has_prefix(path, home) && path[strlen(home)] == '/';
    g_autofree char *shorter = inside ? g_strconcat("~", path + strlen(home), NULL) : g_strdup(path);
    return text_plain(shorter, -1);
}
