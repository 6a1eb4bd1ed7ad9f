#include "daemon/agent/exit.h"

#include "common/duration.h"
#include "common/file.h"
#include "common/runner.h"
#include "common/text.h"
#include "daemon/agent/ending.h"
#include "daemon/agent/environment.h"
#include "daemon/agent/inbox.h"
#include "daemon/agent/launch.h"
#include "daemon/agent/paste.h"
#include "daemon/agent/program.h"
#include "daemon/agent/prompts.h"
#include "daemon/agent/recover.h"
#include "daemon/agent/reports.h"
#include "daemon/agent/requests.h"
#include "daemon/agent/transcript.h"
#include "daemon/agent/verdict.h"
#include "daemon/harness/profile.h"
#include "daemon/os/log.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    WORDS_BYTES = 2000,
    WORDS_ROWS = 15,
    LOOK_TRIES = 3,
    LOOK_RETRY_MS = 300,
    FIRST_BACKOFF_MS = 250
};

static char *last_words(struct agent *agent, const struct screen *screen)
{
    g_autofree char *output = transcript_output_file(agent);
    g_autofree char *raw = output ? transcript_end(output, agent->rec.output_start, WORDS_BYTES) : NULL;
    const char *source = agent->launch.error ? agent->launch.error : raw ? raw : screen ? screen->text : "";
    g_autofree char *plain = text_plain(source, -1);
    g_autofree char *words = screen_compact(plain);
    const char *from = words + strlen(words);
    for (int rows = 0; from > words && (from[-1] != '\n' || ++rows < WORDS_ROWS);)
        from--;
    return g_strdup(from);
}

static int count_recent_restarts(struct record *rec)
{
    while (json_count(rec->crashes) &&
           json_object_get_int64(json_at(rec->crashes, 0)) < now_ms() - RESTART_WINDOW)
        json_object_array_del_idx(rec->crashes, 0, 1);
    return (int)json_count(rec->crashes);
}

static void plan_restart(struct agent *agent, const struct verdict *verdict)
{
    struct record *rec = &agent->rec;
    if (!rec->crashes)
        rec->crashes = json_object_new_array();
    rec->not_before = now_ms() + (FIRST_BACKOFF_MS << (2 * json_count(rec->crashes)));
    json_object_array_add(rec->crashes, json_object_new_int64(now_ms()));
    rec->restarts++;
    g_autofree char *headline = g_strndup(verdict->message, strcspn(verdict->message, ":"));
    log_warning("%.8s: restarting its program: %s", rec->id, headline);
    transcript_add(agent, "restart", verdict->message);
    if (rec->phase >= PHASE_PENDING) {
        rec->phase = PHASE_PENDING;
        g_clear_pointer(&rec->tool, g_free);
        agent_publish(agent);
        agent_note(agent, verdict->reason, verdict->message);
    } else {
        rec->reopen = true;
    }
}

/* A built-in harness reports a prompt before its program acts on it, so no report means that nothing
 * happened. */
static void settle_sending(struct agent *agent)
{
    struct record *rec = &agent->rec;
    if (rec->phase != PHASE_SENDING)
        return;
    const struct screen *screen = agent->sight ? agent->sight->screen : NULL;
    bool unsent = !agent->harness->manifest || (screen && !paste_was_begun(agent, screen));
    inbox_recall(agent);
    if (unsent)
        rec->phase = PHASE_PENDING;
    else if (agent->harness->ends_on_exit && screen && !rec->closing)
        reports_infer_acceptance(agent);
    else
        rec->delivered = rec->conversed = true;
}

static void apply(struct agent *agent, struct departure *departure)
{
    struct record *rec = &agent->rec;
    /* A prompt that came after the launch had ended or was asked to close, or after a one-shot's own, is not
     * its concern. */
    bool later = rec->prompt > json_int(rec->exit, "last_prompt");
    bool next_prompt = rec->phase == PHASE_PENDING && !rec->ending &&
                       (later || rec->closing || (agent_is_one_shot(agent) && rec->pid));
    bool concerned = rec->phase >= PHASE_PENDING && !next_prompt;
    settle_sending(agent);
    if (rec->phase == PHASE_WORKING && agent->harness->lost_prompt &&
        agent->harness->lost_prompt(agent_session(agent)))
        rec->delivered = false;
    departure->resumable = agent_is_one_shot(agent) && !concerned
                               ? false
                               : !rec->conversed || (agent->harness->abilities & CAN_RESUME);
    /* Its exit is no outcome for a prompt that it never got. */
    departure->ends_on_exit = agent->harness->ends_on_exit && !(concerned && rec->phase != PHASE_WORKING);
    struct verdict verdict = verdict_judge(departure);
    g_autofree char *message = verdict.message;

    if (rec->phase == PHASE_QUEUED && verdict.state == STATE_LOST && !later)
        concerned = true;
    if (concerned && rec->ending) {
        ending_finish(agent);
    } else if (concerned && rec->held_at) {
        prompts_end(agent, STATE_DONE, NULL, NULL);
    } else if (rec->phase == PHASE_SENDING && verdict.state == STATE_FAILED) {
        g_autofree char *doubt = g_strconcat("it may or may not have got the prompt; ", message, NULL);
        prompts_end(agent, STATE_FAILED, "delivery_unknown", doubt);
    } else if (verdict.restart) {
        plan_restart(agent, &verdict);
    } else if (concerned) {
        prompts_end(agent, verdict.state, verdict.reason, message);
    }
    if (rec->phase != PHASE_IDLE && !agent_can_reopen(agent))
        prompts_end(agent, STATE_FAILED, "cannot_resume",
                    "its program has gone, and its harness cannot resume");
}

static void remove_disposables(struct agent *agent)
{
    for (const char *const *name = agent->harness->disposable; name && *name; name++) {
        g_autofree char *path = agent_file(agent, *name);
        unlink(path);
    }
    profile_tidy(agent->harness->profile, agent_session(agent));
}

static void close_window(struct agent *agent, const char *pane, const struct screen *screen, int delay_ms)
{
    g_autofree char *path = agent_file(agent, SCREEN_FILE);
    if (screen)
        file_write(path, screen->text, -1, NULL);
    if (pane)
        pane_close((struct pane){pane, agent->rec.id}, delay_ms);
    else if (!agent_is_headless(agent))
        recover_sweep_panes();
}

bool exit_step(struct agent *agent)
{
    struct record *rec = &agent->rec;
    if (rec->stage != STAGE_EXITED)
        return true;
    bool rebooted = !environment_exists(rec->id);
    /* Where this can be told without tmux, the first client of a new daemon already finds the agent lost. */
    bool stranded = rebooted || (rec->server && kill((pid_t)rec->server, 0) < 0 && errno == ESRCH);
    bool self_evident = agent->harness->ends_on_exit && rec->phase == PHASE_WORKING &&
                        json_get(rec->exit, "code") && !json_str(rec->exit, "cause");
    const struct sight *sight = NULL;
    if (rec->pane && !stranded && !self_evident) {
        sight = agent_look(agent, (int64_t)agent->launch.failed_looks * LOOK_RETRY_MS);
        if (!sight || (sight->error && ++agent->launch.failed_looks < LOOK_TRIES))
            return true;
    }
    const struct screen *screen = sight ? sight->screen : NULL;
    g_autofree char *words =
        self_evident && json_int(rec->exit, "code") == 0 ? NULL : last_words(agent, screen);
    if (json_is(rec->exit, "cause", "vanished") && !rebooted)
        launch_end_strays(agent);
    requests_withdraw(agent, NULL);
    apply(agent, &(struct departure){
                     .exit = rec->exit,
                     .asked = rec->closing,
                     .stranded = stranded || (sight && sight->server != rec->server),
                     .ready = rec->ready,
                     .policy = json_str(rec->spec, "restart"),
                     .recent_restarts = count_recent_restarts(rec),
                     .words = words,
                 });

    g_autofree char *pane = g_steal_pointer(&rec->pane);
    g_clear_pointer(&rec->exit, json_object_put);
    g_clear_pointer(&rec->watch_file, g_free);
    rec->stage = STAGE_CLOSED;
    rec->pid = rec->server = rec->closing = 0;
    rec->ready = rec->confirms = rec->own_draft = rec->has_background = false;
    if (!agent_commit(agent, NULL))
        return false;
    remove_disposables(agent);
    if (!stranded)
        close_window(agent, pane, screen, self_evident ? RUNNER_COURTESY_MS : 0);
    return true;
}
