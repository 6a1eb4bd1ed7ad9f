#include "tests/fuzz/subject.h"

#include "daemon/agent/prompts.h"
#include "daemon/harness/registry.h"
#include "tests/fuzz/fuzz.h"

#include <unistd.h>

void __wrap_tmux_send(const char *commands, tmux_reply_fn *on_reply, void *data);
void __wrap_tmux_send(const char *commands, tmux_reply_fn *on_reply, void *data)
{
}

struct agent *subject_new(json_object *spec)
{
    json_set_int(spec, "max_turns", 5);
    struct record record = {
        .serial = 1,
        .id = g_strdup("3f9c2a71-0000-4000-8000-000000000000"),
        .name = g_strdup("subject"),
        .role = g_strdup("general"),
        .harness = g_strdup(json_str(spec, "harness")),
        .cwd = g_strdup(g_get_home_dir()),
        .spec = spec,
        .launch = 1,
        .stage = STAGE_OPENING,
    };
    struct agent *agent = agent_new(&record, harness_of(spec));
    g_mkdir_with_parents(agent->dir, 0700);
    prompts_add(agent, "first");
    prompts_add(agent, "second");
    agent->rec.phase = PHASE_SENDING;
    /* So it asks tmux for no look, which would hold a reference. */
    agent->looking = true;
    return agent;
}

void subject_check(struct agent *agent)
{
    g_autoptr(GError) error = NULL;
    agent_commit(agent, &error);
    g_assert_no_error(error);
    g_autoptr(store_rows) events = store_query("SELECT data FROM events", "");
    while (store_next(events))
        check_json(store_text(events, 0));

    struct record stored = {0};
    g_assert_true(record_load(&stored, agent->rec.id));
    g_assert_true(record_looks_equal(&stored, &agent->rec));
    /* These hold parts of the input. They are compared as text, since a NaN does not equal itself. */
    g_assert_cmpstr(json_text(stored.memo), ==, json_text(agent->rec.memo));
    g_assert_cmpstr(json_text(stored.requests), ==, json_text(agent->rec.requests));
    g_assert_cmpstr(json_text(stored.exit), ==, json_text(agent->rec.exit));
    record_clear(&stored);
}

void subject_free(struct agent *agent)
{
    agent->rec.stage = STAGE_CLOSED;
    agent->rec.phase = PHASE_IDLE;
    agent->rec.state = STATE_STOPPED;
    g_assert_true(agent_commit(agent, NULL));
    store_write("DELETE FROM texts", "");
    store_write("DELETE FROM prompts", "");
    store_write("DELETE FROM agents", "");
    store_write("DELETE FROM events", "");
    g_assert_true(store_commit(NULL));

    g_autoptr(GDir) dir = g_dir_open(agent->dir, 0, NULL);
    for (const char *name; (name = g_dir_read_name(dir));) {
        g_autofree char *path = agent_file(agent, name);
        unlink(path);
    }
    agent_unref(agent);
}
