#include "daemon/runner/descendants.h"

#include "common/file.h"
#include "common/limits.h"
#include "common/runner.h"

#include <string.h>
#include <unistd.h>

static bool is_spared(pid_t pid, const char *agent_dir)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", pid);
    size_t length = 0;
    g_autofree char *env = file_read(path, 16 * MIB, &length, NULL);
    for (size_t at = 0; env && at < length; at += strlen(env + at) + 1)
        if (g_str_has_prefix(env + at, RUNNER_SPARE_VARIABLE "="))
            return g_str_has_prefix(agent_dir, strchr(env + at, '=') + 1);
    return false;
}

static void add_children(pid_t pid, const char *agent_dir, GArray *found)
{
    g_autofree char *tasks_path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(tasks_path, 0, NULL);
    for (const char *task; tasks && (task = g_dir_read_name(tasks));) {
        g_autofree char *path = g_build_filename(tasks_path, task, "children", NULL);
        g_autofree char *children = file_read(path, 16 * MIB, NULL, NULL);
        pid_t child;
        for (char *at = children; at && (child = (pid_t)g_ascii_strtoll(at, &at, 10)) > 0;)
            if (!is_spared(child, agent_dir))
                g_array_append_val(found, child);
    }
}

int descendants_signal(const char *agent_dir, int signal)
{
    /* All are found before any is signalled, since a death moves its children about in the tree. */
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(pid_t));
    add_children(getpid(), agent_dir, found);
    for (guint i = 0; i < found->len; i++)
        add_children(g_array_index(found, pid_t, i), agent_dir, found);
    int count = 0;
    for (guint i = 0; i < found->len; i++)
        count += kill(g_array_index(found, pid_t, i), signal) == 0;
    return count;
}
