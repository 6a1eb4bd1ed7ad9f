#include "ctl/mcp/ancestry.h"

#include "common/file.h"
#include "common/limits.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *read_proc(pid_t pid, const char *name, size_t *length)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    return file_read(path, LIMIT_REQUEST, length, NULL);
}

static pid_t parent_of(pid_t pid)
{
    g_autofree char *status = read_proc(pid, "status", NULL);
    const char *line = status ? strstr(status, "\nPPid:") : NULL;
    return line ? (pid_t)strtol(line + strlen("\nPPid:"), NULL, 10) : 0;
}

/* Returns whether the search is over. A process that hides its environment is passed by. */
static bool restore_from(pid_t pid)
{
    size_t length = 0;
    g_autofree char *block = read_proc(pid, "environ", &length);
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (size_t at = 0; at < length; at += strlen(block + at) + 1) {
        char *entry = block + at;
        if (g_str_has_prefix(entry, "HOME=") && g_strcmp0(entry + strlen("HOME="), g_getenv("HOME")) != 0)
            return true;
        if (g_str_has_prefix(entry, "XDG_") || g_str_has_prefix(entry, "SUBAGENT_"))
            g_ptr_array_add(wanted, entry);
    }
    for (guint i = 0; i < wanted->len; i++) {
        g_auto(GStrv) pair = g_strsplit(wanted->pdata[i], "=", 2);
        if (pair[1])
            g_setenv(pair[0], pair[1], FALSE);
    }
    return wanted->len > 0;
}

void ancestry_restore_environment(void)
{
    for (pid_t pid = getppid(); pid > 1 && !restore_from(pid);)
        pid = parent_of(pid);
}
