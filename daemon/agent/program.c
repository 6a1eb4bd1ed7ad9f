#include "daemon/agent/program.h"

#include "common/duration.h"
#include "common/file.h"
#include "common/runner.h"
#include "daemon/agent/environment.h"
#include "daemon/agent/evidence.h"
#include "daemon/agent/launch.h"
#include "daemon/agent/prompts.h"
#include "daemon/agent/transcript.h"
#include "daemon/agent/workspace.h"
#include "daemon/config/config.h"

#include <string.h>

#define START_LIMIT (30 * SECOND)
#define WATCHED_RECHECK (5 * SECOND)
enum {
    START_TRIES = 4,
    START_RETRY_MS = 200,
    EXIT_GRACE_MS = 2000
};

void program_close(struct agent *agent, int signal)
{
    agent->rec.reopen = false;
    if (agent->rec.stage != STAGE_CLOSED && agent->rec.closing != SIGKILL)
        agent->rec.closing = signal;
}

bool program_check_environment(struct agent *agent)
{
    if (environment_exists(agent->rec.id))
        return true;
    agent->rec.reopen = false;
    if (agent->rec.phase != PHASE_IDLE)
        prompts_end(agent, STATE_LOST, "reboot",
                    "its environment is gone, as after a reboot; resume it to go on");
    return false;
}

static void open_program(struct agent *agent)
{
    struct record *rec = &agent->rec;
    if (!program_check_environment(agent) || !agent_due(agent, rec->not_before) || !workspace_is_ready(agent))
        return;

    g_autoptr(GError) error = NULL;
    rec->launch++;
    rec->reopen = false;
    if (!launch_prepare(agent, &error)) {
        if (rec->phase == PHASE_PENDING)
            prompts_end(agent, STATE_FAILED, "setup", error->message);
        return;
    }
    g_autofree char *log = agent_file(agent, LOG_FILE);
    rec->log_size = MAX(rec->log_size, file_size(log));
    rec->stage = STAGE_OPENING;
    g_free(agent->launch.error);
    memset(&agent->launch, 0, sizeof agent->launch);
}

static bool step_opening(struct agent *agent)
{
    bool overdue = agent->launch.since && agent_due(agent, agent->launch.since + START_LIMIT);
    bool hopeless = agent->rec.closing || overdue || agent->launch.failed_starts >= START_TRIES;
    if (!agent_commit(agent, NULL))
        return false;
    if (hopeless) {
        if (launch_revoke(agent))
            agent->wake_at = 0;
    } else if (!agent->launch.asked &&
               agent_due(agent,
                         agent->launch.since + (int64_t)agent->launch.failed_starts * START_RETRY_MS)) {
        evidence_watch(agent);
        launch_start(agent);
    }
    return true;
}

static void check_linger(struct agent *agent)
{
    struct record *rec = &agent->rec;
    int64_t idle_since = MAX(rec->updated_at, rec->progress_at);
    if (rec->has_background || !agent_can_reopen(agent) ||
        !agent_due(agent, idle_since + json_int(config(), "linger")))
        return;
    const struct sight *sight = agent_look(agent, agent->launch.watched ? WATCHED_RECHECK : 0);
    if (sight)
        agent->launch.watched = sight->error || (sight->screen && sight->screen->watched);
    if (!rec->pane || (sight && !agent->launch.watched))
        program_close(agent, SIGTERM);
}

static bool step_running(struct agent *agent)
{
    struct record *rec = &agent->rec;
    if (!agent->launch.since)
        agent->launch.since = now_ms();
    agent_publish(agent);
    if (rec->phase == PHASE_PENDING && agent_is_one_shot(agent)) {
        /* The launch of the prompt before is still there, and is probably on its way out. */
        if (agent_due(agent, rec->updated_at + EXIT_GRACE_MS))
            program_close(agent, SIGTERM);
    } else if (rec->phase == PHASE_IDLE && !rec->closing) {
        check_linger(agent);
    }
    if (rec->closing == agent->launch.signalled)
        return true;
    if (!agent_commit(agent, NULL))
        return false;
    if (launch_signal(agent, rec->closing == SIGKILL ? RUNNER_KILL_SIGNAL : SIGTERM))
        agent->launch.signalled = rec->closing;
    return true;
}

bool program_step(struct agent *agent)
{
    struct record *rec = &agent->rec;
    if (agent_wants_launch(agent))
        open_program(agent);
    if (rec->stage == STAGE_OPENING)
        return step_opening(agent);
    return rec->stage != STAGE_RUNNING || step_running(agent);
}
