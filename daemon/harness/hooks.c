#include "daemon/harness/hooks.h"

#include "common/paths.h"

char *hook_command(bool wait)
{
    g_autofree char *path = path_helper("hook");
    g_autofree char *quoted = g_shell_quote(path);
    return g_strconcat(quoted, wait ? " --wait" : "", NULL);
}
