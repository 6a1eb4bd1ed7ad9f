#include "daemon/agent/recover.h"

#include "common/duration.h"
#include "daemon/agent/agent.h"
#include "daemon/agent/slots.h"

enum {
    SWEEP_DELAY_MS = 1000
};

char **recover_live_ids(void)
{
    return store_get_strings("SELECT id FROM agents INDEXED BY agents_current"
                             " WHERE (live OR changes IS NOT NULL) AND live ORDER BY updated_at, serial",
                             "");
}

/* `unopened` holds the agents whose window the last daemon may or may not have opened. */
static void reconcile_pane(const struct pane *pane, bool dead, void *data)
{
    GPtrArray *unopened = data;
    if (!pane) {
        for (guint i = 0; unopened && i < unopened->len; i++) {
            struct agent *agent = unopened->pdata[i];
            agent->launch.asked = agent->launch.since != 0;
            agent_wake(agent);
        }
        g_clear_pointer(&unopened, g_ptr_array_unref);
        return;
    }
    g_autoptr(agent_t) agent = agent_get(pane->owner);
    if (agent && !dead && agent->rec.stage == STAGE_OPENING && !agent->launch.since)
        agent->launch.since = now_ms();
    /* Until a launch has told of its pane, a dead one may be that or an earlier launch's. */
    if (dead && agent && agent->rec.stage == STAGE_OPENING)
        recover_sweep_panes();
    else if (dead && !(agent && g_strcmp0(agent->rec.pane, pane->id) == 0))
        pane_close(*pane, 0);
}

static void sweep(evutil_socket_t fd, short what, void *data)
{
    if (tmux_may_exist())
        pane_list(reconcile_pane, NULL);
}

void recover_sweep_panes(void)
{
    static struct event *timer;
    if (!timer)
        timer = evtimer_new(loop_base(), sweep, NULL);
    timer_set(timer, SWEEP_DELAY_MS);
}

bool recover_agents(GError **error)
{
    bool ask_tmux = tmux_may_exist();
    g_autoptr(GPtrArray) unopened = g_ptr_array_new_with_free_func((GDestroyNotify)agent_unref);
    g_auto(GStrv) ids = recover_live_ids();
    for (char **id = ids; *id; id++) {
        g_autoptr(agent_t) agent = agent_get(*id);
        if (!agent)
            continue;
        if (ask_tmux && agent->rec.stage == STAGE_OPENING && !agent_is_headless(agent)) {
            agent->launch.asked = true;
            g_ptr_array_add(unopened, agent_ref(agent));
        }
        slots_account(agent);
        agent_wake(agent);
    }
    if (!store_commit(error))
        return false;
    if (ask_tmux) {
        pane_list(reconcile_pane, g_steal_pointer(&unopened));
        /* A runner whose exit the last daemon had already stored may not quite have gone yet. */
        recover_sweep_panes();
    }
    return true;
}

void recover_wake_all(void)
{
    g_auto(GStrv) ids = recover_live_ids();
    for (char **id = ids; *id; id++) {
        g_autoptr(agent_t) agent = agent_get(*id);
        if (agent)
            agent_wake(agent);
    }
}
