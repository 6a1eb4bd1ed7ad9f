/* The agents in memory, and small facts about one. */
#include "daemon/agent/agent.h"

#include "common/paths.h"
#include "common/text.h"
#include "daemon/agent/evidence.h"
#include "daemon/agent/reports.h"
#include "daemon/harness/credentials.h"
#include "daemon/harness/registry.h"

static GHashTable *loaded;

static void on_wake(evutil_socket_t fd, short what, void *agent)
{
    agent_step(agent);
}

struct agent *agent_new(struct record *record, const struct harness *harness)
{
    struct agent *agent = g_rc_box_new0(struct agent);
    agent->rec = *record;
    agent->harness = harness;
    agent->dir = agent_dir(record->id);
    agent->wake = evtimer_new(loop_base(), on_wake, agent);
    if (!loaded)
        loaded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_insert(loaded, g_strdup(record->id), agent);
    return agent;
}

struct agent *agent_get(const char *id)
{
    struct agent *agent = loaded ? g_hash_table_lookup(loaded, id) : NULL;
    if (agent)
        return agent->removed ? NULL : agent_ref(agent);
    struct record record = {0};
    if (!record_load(&record, id))
        return NULL;
    agent = agent_new(&record, harness_of(record.spec));
    record_copy(&agent->saved, &record);
    record_copy(&agent->told, &record);
    return record.live ? agent_ref(agent) : agent;
}

struct agent *agent_ref(struct agent *agent)
{
    return g_rc_box_acquire(agent);
}

static void agent_clear(void *data)
{
    struct agent *agent = data;
    credentials_free(agent->credentials);
    g_hash_table_remove(loaded, agent->rec.id);
    evidence_close(agent);
    event_free(agent->wake);
    record_clear(&agent->rec);
    record_clear(&agent->saved);
    record_clear(&agent->told);
    g_free(agent->launch.error);
    g_free(agent->dir);
}

void agent_unref(struct agent *agent)
{
    g_rc_box_release_full(agent, agent_clear);
}

void agent_note(struct agent *agent, const char *reason, const char *message)
{
    text_set(&agent->rec.reason, reason);
    text_set(&agent->rec.message, message);
}

struct session *agent_session(struct agent *agent)
{
    struct record *rec = &agent->rec;
    if (!rec->memo)
        rec->memo = json_object_new_object();
    agent->session = (struct session){
        .id = rec->id,
        .dir = agent->dir,
        .cwd = rec->cwd,
        .origin = json_str(rec->spec, "origin"),
        .spec = rec->spec,
        .memo = rec->memo,
        .session_id = rec->session_id,
        .session_file = rec->session_file,
        .pid = rec->pid,
        .working = rec->phase == PHASE_WORKING,
        .report = reports_from_harness,
    };
    return &agent->session;
}

struct pane agent_pane(const struct agent *agent)
{
    return (struct pane){agent->rec.pane, agent->rec.id};
}

bool agent_is_headless(const struct agent *agent)
{
    return json_is(agent->rec.spec, "backend", "spawn");
}

bool agent_is_one_shot(const struct agent *agent)
{
    return agent->harness->delivery == DELIVER_FILE || agent_is_headless(agent);
}

bool agent_wants_launch(const struct agent *agent)
{
    return agent->rec.stage == STAGE_CLOSED && (agent->rec.phase == PHASE_PENDING || agent->rec.reopen);
}

bool agent_can_reopen(const struct agent *agent)
{
    return !agent->rec.conversed || agent_is_one_shot(agent) || agent->harness->ends_on_exit ||
           (agent->harness->abilities & CAN_RESUME);
}

char *agent_dir(const char *id)
{
    return g_build_filename(path_state_dir(), "agents", id, NULL);
}

char *agent_file(const struct agent *agent, const char *name)
{
    return g_build_filename(agent->dir, name, NULL);
}
