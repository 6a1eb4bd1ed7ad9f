#include "daemon/agent/commands.h"

#include "common/duration.h"
#include "daemon/agent/ending.h"
#include "daemon/agent/environment.h"
#include "daemon/agent/inbox.h"
#include "daemon/agent/program.h"
#include "daemon/agent/prompts.h"
#include "daemon/agent/slots.h"

enum {
    MAX_QUEUED = 1000
};

static bool prepare_reopening(struct agent *agent, char *const *env, GError **error)
{
    struct record *rec = &agent->rec;
    if ((rec->stage == STAGE_CLOSED || rec->closing) && !agent_can_reopen(agent))
        return fail(error, ERR_REFUSED,
                    "%.8s is closed, and harness %s has no resume_command; spawn a new agent", rec->id,
                    rec->harness);
    if (!environment_exists(rec->id) && !environment_save(rec->id, env, error))
        return false;
    /* A person has stepped in, so it gets a fresh allowance of restarts. */
    if (rec->phase == PHASE_IDLE)
        g_clear_pointer(&rec->crashes, json_object_put);
    return true;
}

int64_t command_send(struct agent *agent, const char *text, bool interrupt, char *const *env, GError **error)
{
    if (agent->rec.prompts_queued >= MAX_QUEUED)
        return fail(error, ERR_LIMIT, "%.8s has %d prompts queued, which is the limit", agent->rec.id,
                    MAX_QUEUED);
    if (!prepare_reopening(agent, env, error))
        return 0;
    if (interrupt)
        command_interrupt(agent);
    if (agent->rec.phase == PHASE_IDLE)
        g_clear_pointer(&agent->rec.after, json_object_put);
    int64_t number = prompts_add(agent, text);
    slots_step(agent);
    return number;
}

void command_interrupt(struct agent *agent)
{
    /* If the prompt is already ending, what has been sent since goes with it. */
    if (agent->rec.ending)
        json_set_int(agent->rec.ending, "keep_from", agent->rec.last_prompt + 1);
    ending_request(agent, STATE_STOPPED, "interrupted", NULL);
}

void command_stop(struct agent *agent, int signal)
{
    struct record *rec = &agent->rec;
    program_close(agent, signal);
    g_clear_pointer(&rec->ending, json_object_put);
    /* It may have arrived, but without a conversation a resume would have nothing to continue. */
    if (rec->phase == PHASE_SENDING && !inbox_recall(agent) && agent->harness->manifest)
        rec->delivered = rec->conversed;
    if (rec->phase != PHASE_IDLE)
        prompts_end(agent, STATE_STOPPED, "stopped", NULL);
}

bool command_resume(struct agent *agent, char *const *env, GError **error)
{
    struct record *rec = &agent->rec;
    if (rec->phase != PHASE_IDLE)
        return true;
    bool keeps_history = (agent->harness->abilities & CAN_RESUME) || (rec->open && !agent_is_one_shot(agent));
    if (rec->delivered && !keeps_history)
        return fail(error, ERR_REFUSED, "harness %s cannot resume a conversation; %s", rec->harness,
                    agent_is_one_shot(agent) ? "send it the prompt again" : "spawn a new agent");
    if (!prepare_reopening(agent, env, error))
        return false;

    if (rec->state == STATE_LOST) {
        prompts_revive(agent);
    } else if (rec->state != STATE_DONE) {
        g_autofree char *text = prompts_text(agent);
        bool delivered = rec->delivered &&
                         !(agent->harness->lost_prompt && agent->harness->lost_prompt(agent_session(agent)));
        g_clear_pointer(&rec->after, json_object_put);
        prompts_add(agent, text ? text : "");
        rec->delivered = delivered;
    } else if (!agent_is_one_shot(agent)) {
        rec->reopen = rec->stage == STAGE_CLOSED || rec->closing;
        rec->progress_at = now_ms();
    }
    slots_step(agent);
    return true;
}
