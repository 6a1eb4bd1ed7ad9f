#include "daemon/agent/stop.h"

#include "daemon/agent/commands.h"
#include "daemon/agent/launch.h"
#include "daemon/agent/waiters.h"
#include "daemon/agent/workspace.h"
#include "daemon/store/keys.h"

#include <signal.h>

struct stopping {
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

bool stop_is_under_way(const struct agent *agent)
{
    return agent->rec.closing || workspace_is_leaving(agent);
}

void stop_agents(char *const *ids, int signal, const char *key, void (*done)(const GError *error, void *data),
                 void *data)
{
    struct stopping *stopping = g_new(struct stopping, 1);
    *stopping = (struct stopping){NULL, done, data};
    g_autoptr(GStrvBuilder) told = g_strv_builder_new();
    for (; *ids; ids++) {
        g_autoptr(agent_t) agent = agent_get(*ids);
        if (!agent)
            continue;
        if (keys_claim("agent.stop", key, *ids))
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
        g_strv_builder_add(told, *ids);
        agent_step(agent);
    }
    g_auto(GStrv) awaited = g_strv_builder_end(told);
    waiters_await_all(awaited, stop_is_under_way, finish, stopping);
}

char **stop_family(const char *id)
{
    return store_get_strings("WITH RECURSIVE family (id, live) AS (VALUES (?, TRUE) UNION"
                             " SELECT agents.id, agents.live FROM agents JOIN family ON parent = family.id)"
                             " SELECT id FROM family WHERE live",
                             "s", id);
}
