#include "daemon/agent/slots.h"

#include "daemon/agent/after.h"
#include "daemon/agent/program.h"
#include "daemon/config/config.h"

static int64_t used;
static GQueue line;
static GHashTable *busy_children; /* how many each parent's id has */

static bool has_room(void)
{
    int64_t limit = json_int(config(), "max_agents");
    return !limit || used < limit;
}

static int count_children(const char *id)
{
    return busy_children ? GPOINTER_TO_INT(g_hash_table_lookup(busy_children, id)) : 0;
}

static void set_holding(struct agent *agent, bool holds)
{
    used += holds - agent->holds_slot;
    agent->holds_slot = holds;
}

static bool wants_slot(const struct agent *agent)
{
    return agent->rec.phase >= PHASE_PENDING && !json_count(agent->rec.requests) &&
           !count_children(agent->rec.id);
}

static void set_busy(struct agent *agent, bool busy)
{
    const char *parent_id = agent->rec.parent;
    if (!parent_id || busy == agent->busy)
        return;
    agent->busy = busy;
    if (!busy_children)
        busy_children = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int count = count_children(parent_id) + (busy ? 1 : -1);
    if (count)
        g_hash_table_insert(busy_children, g_strdup(parent_id), GINT_TO_POINTER(count));
    else
        g_hash_table_remove(busy_children, parent_id);
    g_autoptr(agent_t) parent = agent_get(parent_id);
    if (parent)
        set_holding(parent, wants_slot(parent));
}

static void set_in_line(struct agent *agent, bool in_line)
{
    if (in_line && !agent->queue_link) {
        g_queue_push_tail(&line, agent);
        agent->queue_link = line.tail;
    } else if (!in_line && agent->queue_link) {
        g_queue_delete_link(&line, g_steal_pointer(&agent->queue_link));
    }
}

void slots_account(struct agent *agent)
{
    set_busy(agent, agent->rec.phase != PHASE_IDLE);
    set_holding(agent, wants_slot(agent));
    set_in_line(agent, agent->rec.phase == PHASE_QUEUED && !json_count(agent->rec.after));
    after_account(agent);
    if (line.head && has_room())
        agent_wake(line.head->data);
}

void slots_forget(struct agent *agent)
{
    agent->rec.phase = PHASE_IDLE;
    slots_account(agent);
}

bool slots_step(struct agent *agent)
{
    if (agent->rec.phase != PHASE_QUEUED)
        return true;
    bool possible = agent->rec.stage != STAGE_CLOSED || program_check_environment(agent);
    if (!possible || !after_is_met(agent))
        return true;
    set_busy(agent, true);
    set_holding(agent, false);
    if (!has_room() || (line.head && line.head->data != agent)) {
        agent_note(agent, "max_agents", "waiting for a free slot");
        return true;
    }
    agent_note(agent, NULL, NULL);
    agent->rec.phase = PHASE_PENDING;
    return true;
}
