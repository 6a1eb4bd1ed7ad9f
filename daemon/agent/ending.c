#include "daemon/agent/ending.h"

#include "common/duration.h"
#include "daemon/agent/inbox.h"
#include "daemon/agent/program.h"
#include "daemon/agent/prompts.h"
#include "daemon/agent/transcript.h"
#include "daemon/config/config.h"
#include "daemon/events/events.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>

#define KEYS_GRACE (5 * SECOND)
#define CUSTOM_KEYS_GRACE (2 * SECOND)
#define HOLD_LIMIT (2 * MINUTE)
/* A custom harness does not say whether a turn is its last, so it gets a moment to signal `done`. */
enum {
    LAST_TURN_GRACE_MS = 250
};

void ending_request(struct agent *agent, enum state state, const char *reason, const char *message)
{
    struct record *rec = &agent->rec;
    if (rec->ending || rec->phase == PHASE_IDLE)
        return;
    rec->ending = json_object_new_object();
    json_set_str(rec->ending, "state", state_names[state]);
    json_set_str(rec->ending, "reason", reason);
    json_set_str(rec->ending, "message", message);
    json_set_int(rec->ending, "keep_from", rec->last_prompt + 1);
    json_set_int(rec->ending, "keys_at", now_ms());
    if (rec->phase >= PHASE_SENDING && !inbox_recall(agent))
        return;
    /*
     * A one-shot launch would go on to run the prompt, and one that never became ready is of no further use.
     */
    if (agent_is_one_shot(agent) || !rec->ready)
        program_close(agent, SIGTERM);
    ending_finish(agent);
}

void ending_finish(struct agent *agent)
{
    g_autoptr(json_object) ending = json_object_get(agent->rec.ending);
    prompts_end(agent, state_from_name(json_str(ending, "state")), json_str(ending, "reason"),
                json_str(ending, "message"));
}

void ending_count_turn(struct agent *agent, bool final)
{
    struct record *rec = &agent->rec;
    int64_t limit = json_int(rec->spec, "max_turns");
    rec->prompt_turns++;
    rec->held_at = 0;
    if (limit && rec->prompt_turns == (limit * 4 + 4) / 5) {
        g_autoptr(GString) view = g_string_new(NULL);
        agent_publish(agent);
        record_append_view(view, rec);
        events_record("agent.turns", rec->id, view->str);
    }
    if (!limit || rec->ending || rec->prompt_turns < limit + final)
        return;
    g_autofree char *message = g_strdup_printf("reached the limit of %" PRId64 " turns", limit);
    ending_request(agent, STATE_FAILED, "max_turns", message);
    if (agent->harness->manifest)
        json_set_int(rec->ending, "keys_at", now_ms() + LAST_TURN_GRACE_MS);
}

static void check_timeout(struct agent *agent)
{
    struct record *rec = &agent->rec;
    int64_t limit = json_int(rec->spec, "timeout");
    if (!limit || !agent_due(agent, rec->working_since + limit - rec->worked_ms))
        return;
    g_autofree char *shown = duration_format(limit);
    g_autofree char *message = g_strdup_printf("worked past its time limit of %s", shown);
    ending_request(agent, STATE_FAILED, "timeout", message);
}

static void check_stall(struct agent *agent)
{
    struct record *rec = &agent->rec;
    int64_t limit = json_int(config(), "stalled_after"), latest = rec->progress_at;
    g_autofree char *output = now_ms() >= latest + limit ? transcript_output_file(agent) : NULL;
    struct stat st;
    if (output && stat(output, &st) == 0)
        latest = MAX(latest, st.st_mtim.tv_sec * 1000 + st.st_mtim.tv_nsec / 1000000);
    if (limit && agent_due(agent, latest + limit)) {
        g_autofree char *shown = duration_format(limit);
        g_autofree char *message = g_strdup_printf("no progress for over %s", shown);
        agent_note(agent, "stalled", message);
    } else {
        agent_note(agent, rec->held_at ? "background" : NULL,
                   rec->held_at ? "waiting for background shells" : NULL);
    }
}

static bool send_stop_keys(struct agent *agent)
{
    struct record *rec = &agent->rec;
    json_set_bool(rec->ending, "sent", true);
    json_set_int(rec->ending, "keys_at", now_ms());
    rec->own_draft = rec->prompt_turns == 0;
    if (!agent_commit(agent, NULL))
        return false;
    g_auto(GStrv) chosen = json_to_strv(json_get(rec->spec, "stop_keys"));
    const char *const *usual = agent->harness->stop_keys ? agent->harness->stop_keys : CHOICES("C-c");
    g_autoptr(GArray) strokes = strokes_new();
    strokes_add_keys(strokes, chosen ? (const char *const *)chosen : usual);
    pane_send(agent_pane(agent), strokes, NULL, NULL, NULL);
    return true;
}

static bool carry_out(struct agent *agent)
{
    struct record *rec = &agent->rec;
    /* While the prompt is still being sent, its acceptance is awaited: stop keys would quit some idle
     * programs. */
    if (rec->phase == PHASE_WORKING && rec->pane && !json_flag(rec->ending, "sent")) {
        if (!agent_due(agent, json_int(rec->ending, "keys_at")))
            return true;
        if (!send_stop_keys(agent))
            return false;
    }
    int64_t grace = !rec->pane ? 0 : agent->harness->manifest ? CUSTOM_KEYS_GRACE : KEYS_GRACE;
    if (!agent_due(agent, json_int(rec->ending, "keys_at") + grace))
        return true;
    /* Closing makes sure. A mere interrupt is not worth a conversation that could not be resumed, as long as
     * a late answer can be told from the next prompt's. */
    if (json_is(rec->ending, "state", "stopped") && !agent_can_reopen(agent) && rec->confirms &&
        rec->phase == PHASE_WORKING)
        ending_finish(agent);
    else
        program_close(agent, SIGTERM);
    return true;
}

bool ending_step(struct agent *agent)
{
    struct record *rec = &agent->rec;
    if (rec->stage != STAGE_RUNNING || rec->closing)
        return true;
    if (rec->phase == PHASE_WORKING && rec->held_at && !rec->ending &&
        agent_due(agent, rec->held_at + HOLD_LIMIT)) {
        rec->has_background = true;
        prompts_end(agent, STATE_DONE, NULL, NULL);
    }
    agent_publish(agent);
    if (rec->state == STATE_WORKING) {
        check_stall(agent);
        check_timeout(agent);
    }
    return !rec->ending || carry_out(agent);
}
