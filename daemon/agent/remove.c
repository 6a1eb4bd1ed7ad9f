#include "daemon/agent/remove.h"

#include "common/paths.h"
#include "daemon/agent/environment.h"
#include "daemon/agent/logins.h"
#include "daemon/agent/waiters.h"
#include "daemon/agent/workspace.h"
#include "daemon/events/events.h"
#include "daemon/os/child.h"
#include "daemon/os/log.h"

#include <errno.h>
#include <stdio.h>

static char *trash_path(const char *id)
{
    return g_build_filename(path_state_dir(), "trash", id, NULL);
}

static struct {
    bool running, again;
} emptying;

static void on_emptied(const struct child_result *result, void *data)
{
    if (result->status)
        log_warning("cannot delete the files of removed agents: %s", result->err->str);
    emptying.running = false;
    if (emptying.again)
        remove_trash();
}

void remove_trash(void)
{
    g_autofree char *trash = trash_path(NULL);
    g_autoptr(GDir) dir = emptying.running ? NULL : g_dir_open(trash, 0, NULL);
    emptying.again = emptying.running;
    if (!dir || !g_dir_read_name(dir))
        return;
    emptying.running = true;
    /* Some package managers make their directories read-only. */
    const char *script = "find \"$0\" -xdev -type d ! -perm -700 -exec chmod u+rwx {} \\; ;"
                         "exec find \"$0\" -xdev -mindepth 1 -delete";
    child_run(&(struct command){.argv = CHOICES("/bin/sh", "-c", script, trash)}, on_emptied, NULL);
}

void remove_files_of(const char *id)
{
    g_autofree char *dir = agent_dir(id), *trash = trash_path(NULL), *doomed = trash_path(id);
    environment_remove(id);
    if (g_mkdir_with_parents(trash, 0700) < 0 || (rename(dir, doomed) < 0 && errno != ENOENT))
        log_warning("cannot remove %s: %s", dir, g_strerror(errno));
    remove_trash();
}

bool remove_prepare(struct agent *agent, GError **error)
{
    if (agent->rec.live)
        return fail(error, ERR_REFUSED, "%.8s was given a prompt meanwhile", agent->rec.id);
    return logins_settle(agent, error);
}

static void delete_rows(struct agent *agent)
{
    const struct record *rec = &agent->rec;
    g_autoptr(GString) view = g_string_new(NULL);
    record_append_view(view, rec);
    workspace_forget(agent);
    store_write("DELETE FROM texts WHERE agent = ?", "i", rec->serial);
    store_write("DELETE FROM prompts WHERE agent = ?", "i", rec->serial);
    store_write("DELETE FROM agents WHERE serial = ?", "i", rec->serial);
    events_record("agent.removed", rec->id, view->str);
}

bool remove_prepared(struct agent *const *agents, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++)
        delete_rows(agents[i]);
    if (!store_commit(error))
        return false;
    for (size_t i = 0; i < count; i++) {
        agents[i]->removed = true;
        remove_files_of(agents[i]->rec.id);
        waiters_wake(agents[i]);
    }
    return true;
}

bool remove_agent(struct agent *agent, GError **error)
{
    return agent->removed || (remove_prepare(agent, error) && remove_prepared(&agent, 1, error));
}
