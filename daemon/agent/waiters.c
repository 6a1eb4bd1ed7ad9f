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

struct crowd {
    int pending;
    bool (*is_pending)(const struct agent *agent);
    void (*done)(void *data);
    void *data;
};

static bool check_member(struct waiter *waiter)
{
    struct crowd *crowd = waiter->data;
    if (crowd->is_pending(waiter->agent))
        return false;
    if (--crowd->pending == 0) {
        /* Waiters run in the middle of a commit. */
        loop_defer(crowd->done, crowd->data);
        g_free(crowd);
    }
    return true;
}

void waiters_await_all(char *const *ids, bool (*is_pending)(const struct agent *agent),
                       void (*done)(void *data), void *data)
{
    struct crowd *crowd = g_memdup2(&(struct crowd){1, is_pending, done, data}, sizeof *crowd);
    for (; *ids; ids++) {
        g_autoptr(agent_t) agent = agent_get(*ids);
        if (!agent)
            continue;
        crowd->pending++;
        waiters_add(&(struct waiter){agent, check_member, crowd});
    }
    if (--crowd->pending == 0) {
        g_free(crowd);
        done(data);
    }
}

void waiters_await_trees(bool (*is_pending)(const struct agent *agent), void (*done)(void *data), void *data)
{
    g_auto(GStrv) ids =
        store_get_strings("SELECT id FROM agents INDEXED BY agents_current"
                          " WHERE (live OR changes IS NOT NULL) AND live AND worktree IS NOT NULL",
                          "");
    waiters_await_all(ids, is_pending, done, data);
}
