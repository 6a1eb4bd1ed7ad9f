/*
 * A conversation, through a harness and into the core. The first line is the agent's spec. Each other one is
 * a journal record if it has `event`, a screen if it has `screen`, a person's answer if it has `answer`,
 * Claude's status file if it has `statusUpdatedAt`, and otherwise a line of the session file.
 */
#include "common/text.h"
#include "daemon/agent/follower.h"
#include "daemon/agent/reports.h"
#include "daemon/agent/requests.h"
#include "daemon/harness/registry.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/subject.h"

#include <string.h>

static void show(struct agent *agent, json_object *line)
{
    const char *text = json_str(line, "screen");
    if (agent->harness->on_screen)
        agent->harness->on_screen(agent_session(agent),
                                  &(struct screen){text, text, json_str(line, "title") ?: "", .mark = ""});
}

static void probe(struct agent *agent, json_object *status)
{
    /* The input has named the session file, and the status file is sought beside that. */
    g_autofree char *file = g_build_filename(g_get_home_dir(), "projects/project/session.jsonl", NULL);
    text_set(&agent->rec.session_file, file);
    g_free(fuzz_write("sessions/status.json", json_text(status), strlen(json_text(status))));
    agent->harness->probe(agent_session(agent));
    /* The same once more, as if it had stood for a long time. */
    json_set_int(agent->rec.memo, "seen_at", 0);
    agent->harness->probe(agent_session(agent));
}

static void feed(struct agent *agent, json_object *line)
{
    if (json_get(line, "event"))
        reports_from_journal(agent, line);
    else if (json_str(line, "screen") && agent->rec.phase == PHASE_WORKING)
        show(agent, line);
    else if (json_str(line, "answer") && g_utf8_validate(json_str(line, "answer"), -1, NULL))
        requests_answer(agent, NULL, json_str(line, "answer"), NULL, NULL);
    else if (json_get(line, "statusUpdatedAt") && agent->harness->probe)
        probe(agent, line);
    else if (agent->harness->on_line)
        agent->harness->on_line(agent_session(agent), line);
    agent_publish(agent);
    if (agent->harness->lost_prompt)
        agent->harness->lost_prompt(agent_session(agent));
}

static json_object *next_line(struct follower *input)
{
    int64_t budget = INT64_MAX;
    g_assert_true(follower_peek(input, &budget, NULL));
    return follower_take(input);
}

static struct agent *start(json_object *wanted)
{
    const struct harness *harness = harness_find(json_str(wanted, "harness") ?: "", NULL);
    if (!harness || harness->manifest)
        return NULL;
    json_object *spec = json_object_new_object();
    json_set_str(spec, "harness", harness->id);
    json_set_str(spec, "backend", json_is(wanted, "backend", "spawn") ? "spawn" : "tmux");
    return subject_new(spec);
}

void fuzz_one(const char *data, size_t size)
{
    g_autofree char *path = fuzz_write("input", data, size);
    struct follower input = {0};
    follower_start(&input, path, 0, NULL);
    follower_set_size(&input, (int64_t)size);
    g_autoptr(json_object) first = next_line(&input);
    struct agent *agent = start(first);
    if (agent) {
        for (json_object *line; (line = next_line(&input)); json_object_put(line))
            feed(agent, line);
        subject_check(agent);
        subject_free(agent);
    }
    follower_clear(&input);
}
