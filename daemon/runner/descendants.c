#include "daemon/runner/descendants.h"

#include "common/file.h"
#include "common/limits.h"
#include "common/runner.h"

#include <string.h>
#include <unistd.h>

/* The value of a variable in the environment that the process started with. */
static char *variable_of(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", pid), *prefix = g_strconcat(name, "=", NULL);
    size_t length = 0;
    g_autofree char *env = file_read(path, 16 * MIB, &length, NULL);
    for (size_t at = 0; env && at < length; at += strlen(env + at) + 1)
        if (g_str_has_prefix(env + at, prefix))
            return g_strdup(env + at + strlen(prefix));
    return NULL;
}

static bool is_spared(pid_t pid, const char *agent_dir)
{
    g_autofree char *state_dir = variable_of(pid, RUNNER_SPARE_VARIABLE);
    return state_dir && g_str_has_prefix(agent_dir, state_dir);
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

int descendants_signal_strays(const char *agent_dir, const char *launch, int signal)
{
    int count = 0;
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    for (const char *name; proc && (name = g_dir_read_name(proc));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        g_autofree char *dir = pid > 0 ? variable_of(pid, "SUBAGENT_RUNTIME") : NULL;
        g_autofree char *number = g_strcmp0(dir, agent_dir) == 0 ? variable_of(pid, "SUBAGENT_LAUNCH") : NULL;
        count += g_strcmp0(number, launch) == 0 && kill(pid, signal) == 0;
    }
    return count;
}
