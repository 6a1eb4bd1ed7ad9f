#include "daemon/agent/stop.h"

#include "daemon/agent/commands.h"
#include "daemon/agent/launch.h"
#include "daemon/agent/waiters.h"
#include "daemon/agent/workspace.h"

#include <signal.h>

struct stopping {
    int pending;
    GError *error;
    void (*done)(const GError *error, void *data);
    void *data;
};

static void finish(void *data)
{
    g_autofree struct stopping *stopping = data;
    g_autoptr(GError) error = stopping->error;
    stopping->done(error, stopping->data);
}

/* Deferred, since waiters run in the middle of a commit. */
static void release(struct stopping *stopping)
{
    if (--stopping->pending == 0)
        loop_defer(finish, stopping);
}

static bool check_closed(struct waiter *waiter)
{
    if (waiter->agent->rec.closing || workspace_is_leaving(waiter->agent))
        return false;
    release(waiter->data);
    return true;
}

void stop_agents(char *const *ids, int signal, void (*done)(const GError *error, void *data), void *data)
{
    struct stopping *stopping = g_new(struct stopping, 1);
    *stopping = (struct stopping){1, NULL, done, data};
    for (; *ids; ids++) {
        g_autoptr(agent_t) agent = agent_get(*ids);
        if (!agent)
            continue;
        command_stop(agent, signal);
        g_autoptr(GError) error = NULL;
        if (!agent_commit(agent, &error)) {
            /* It may be this agent that is filling the disk. */
            launch_signal(agent, SIGTERM);
            if (!stopping->error)
                fail(&stopping->error, error_code(error), "%s; the program was told to end all the same",
                     error->message);
            continue;
        }
        stopping->pending++;
        waiters_add(&(struct waiter){agent, check_closed, stopping});
        agent_step(agent);
    }
    release(stopping);
}

char **stop_family(const char *id)
{
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    g_autoptr(store_rows) rows =
        store_query("WITH RECURSIVE family (id, live) AS (VALUES (?, TRUE) UNION"
                    " SELECT agents.id, agents.live FROM agents JOIN family ON parent = family.id)"
                    " SELECT id FROM family WHERE live",
                    "s", id);
    while (store_next(rows))
        g_strv_builder_add(ids, store_text(rows, 0));
    return g_strv_builder_end(ids);
}
