#include "daemon/job/sleepers.h"

struct sleeper {
    char *id;
    bool eager;
};

static void sleeper_free(void *data)
{
    g_autofree struct sleeper *sleeper = data;
    g_free(sleeper->id);
}

GHashTable *sleepers_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, sleeper_free);
}

void sleepers_add(GHashTable *sleepers, struct event *wake, const char *id, bool eager)
{
    struct sleeper sleeper = {g_strdup(id), eager};
    g_hash_table_insert(sleepers, wake, g_memdup2(&sleeper, sizeof sleeper));
}

static gboolean wake_if_waiting_for(void *wake, void *value, void *id)
{
    const struct sleeper *sleeper = value;
    bool due = !id || g_strcmp0(sleeper->id, id) == 0;
    if (due)
        event_active(wake, EV_TIMEOUT, 0);
    return due;
}

void sleepers_wake(GHashTable *sleepers, const char *id)
{
    g_hash_table_foreach_remove(sleepers, wake_if_waiting_for, (void *)id);
}

static gboolean is_eager(void *wake, void *sleeper, void *data)
{
    return ((struct sleeper *)sleeper)->eager;
}

bool sleepers_any_eager(GHashTable *sleepers)
{
    return g_hash_table_find(sleepers, is_eager, NULL);
}
