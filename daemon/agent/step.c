/* One turn of an agent's machine, and the ways to ask for the next. */
#include "daemon/agent/agent.h"

#include "common/duration.h"
#include "daemon/agent/deliver.h"
#include "daemon/agent/ending.h"
#include "daemon/agent/evidence.h"
#include "daemon/agent/exit.h"
#include "daemon/agent/logins.h"
#include "daemon/agent/program.h"
#include "daemon/agent/requests.h"
#include "daemon/agent/slots.h"
#include "daemon/agent/workspace.h"

/* Each may commit and then act. */
static bool (*const parts[])(struct agent *agent) = {
    logins_step, exit_step,    requests_step, ending_step,
    slots_step,  program_step, deliver_step,  workspace_step,
};

static bool run_parts(struct agent *agent)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (!parts[i](agent))
            return false;
    return true;
}

void agent_step(struct agent *agent)
{
    if (agent->removed)
        return;
    G_GNUC_UNUSED g_autoptr(agent_t) held = agent_ref(agent);
    agent->wake_at = INT64_MAX;
    /* Nothing is decided on part of the evidence. */
    if ((evidence_read(agent) && !run_parts(agent)) || !agent_commit(agent, NULL))
        return;
    evidence_watch(agent);
    if (agent->wake_at < INT64_MAX)
        timer_set(agent->wake, agent->wake_at - now_ms());
    else
        event_remove_timer(agent->wake);
}

void agent_wake(struct agent *agent)
{
    event_active(agent->wake, EV_TIMEOUT, 0);
    agent->wake_at = 0;
}

bool agent_due(struct agent *agent, int64_t time)
{
    if (time <= now_ms())
        return true;
    agent->wake_at = MIN(agent->wake_at, time);
    return false;
}

struct look {
    struct agent *agent;
    int64_t launch, stage;
};

static void on_sight(const struct sight *sight, void *data)
{
    g_autofree struct look *look = data;
    g_autoptr(agent_t) agent = look->agent;
    agent->looking = false;
    agent->looked_at = now_ms();
    agent->sight = look->launch == agent->rec.launch && look->stage == agent->rec.stage ? sight : NULL;
    agent_step(agent);
    agent->sight = NULL;
}

const struct sight *agent_look(struct agent *agent, int64_t interval)
{
    if (agent->sight) {
        agent_due(agent, now_ms() + MAX(interval, 2));
        return agent->sight;
    }
    if (agent->rec.pane && !agent->looking && agent_due(agent, agent->looked_at + interval)) {
        agent->looking = true;
        struct look look = {agent_ref(agent), agent->rec.launch, agent->rec.stage};
        pane_look(agent_pane(agent), on_sight, g_memdup2(&look, sizeof look));
    }
    return NULL;
}
