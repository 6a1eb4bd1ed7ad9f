#include "daemon/agent/waiters.h"

struct waiter *waiters_add(const struct waiter *model)
{
    g_autofree struct waiter *waiter = g_memdup2(model, sizeof *model);
    if (waiter->check(waiter))
        return NULL;
    struct agent *agent = agent_ref(waiter->agent);
    agent->waiters = g_list_prepend(agent->waiters, waiter);
    agent->log_followers += waiter->follows_log;
    if (waiter->follows_log)
        agent_wake(agent);
    return g_steal_pointer(&waiter);
}

void waiters_cancel(void *data)
{
    g_autofree struct waiter *waiter = data;
    g_autoptr(agent_t) agent = waiter->agent;
    agent->waiters = g_list_remove(agent->waiters, waiter);
    agent->log_followers -= waiter->follows_log;
}

void waiters_wake(struct agent *agent)
{
    G_GNUC_UNUSED g_autoptr(agent_t) held = agent_ref(agent);
    for (GList *item = agent->waiters, *next; item; item = next) {
        struct waiter *waiter = item->data;
        next = item->next;
        if (waiter->check(waiter))
            waiters_cancel(waiter);
    }
}
