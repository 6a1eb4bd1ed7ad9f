#include "daemon/agent/deliver.h"

#include "common/duration.h"
#include "common/file.h"
#include "common/limits.h"
#include "common/text.h"
#include "daemon/agent/inbox.h"
#include "daemon/agent/paste.h"
#include "daemon/agent/program.h"
#include "daemon/agent/prompts.h"
#include "daemon/agent/readiness.h"
#include "daemon/agent/requests.h"
#include "daemon/config/config.h"

#include <signal.h>

static const char continuation[] =
    "This session was interrupted before you finished. Check the current state, "
    "then continue the last request from where you left off.";

int64_t deliver_patience(void)
{
    int64_t limit = json_int(config(), "delivery_timeout");
    return limit ? limit : 1000 * DAY;
}

char *deliver_stage(struct agent *agent, bool fresh_conversation, GError **error)
{
    g_autofree char *text = agent->rec.delivered ? g_strdup(continuation) : prompts_text(agent);
    if (!text) {
        fail(error, ERR_STORAGE, "cannot read the prompt from the database");
        return NULL;
    }
    if (fresh_conversation && agent->harness->role == ROLE_PREFIX) {
        g_autofree char *role_path = agent_file(agent, ROLE_FILE);
        g_autofree char *role = file_read(role_path, LIMIT_CONFIG_FILE, NULL, NULL);
        g_autofree char *task = g_steal_pointer(&text);
        text = role ? g_strconcat(g_strchomp(role), "\n\n", task, NULL) : g_steal_pointer(&task);
    }
    g_autofree char *path = agent_file(agent, PROMPT_FILE);
    return file_write(path, text, -1, error) ? g_steal_pointer(&text) : NULL;
}

void deliver_give_up(struct agent *agent, const char *reason, const char *what, const struct screen *screen)
{
    g_autofree char *shown = screen ? screen_compact(screen->text) : NULL;
    g_autofree char *message =
        g_strconcat(what, text_is_blank(shown) ? NULL : "; its screen:\n", shown, NULL);
    agent->rec.own_draft = true;
    /* It may hold the text as a draft that cannot be cleared, or answer it when the next prompt is due. */
    if (agent->harness->manifest) {
        program_close(agent, SIGTERM);
        agent->wake_at = 0;
    }
    if (agent->rec.phase != PHASE_IDLE)
        prompts_end(agent, STATE_FAILED, reason, message);
}

bool deliver_begin(struct agent *agent)
{
    g_autoptr(GError) error = NULL;
    bool forgets = agent->harness->ends_on_exit && !(agent->harness->abilities & CAN_RESUME);
    g_autofree char *text = deliver_stage(agent, !agent->rec.conversed || forgets, &error);
    if (!text || !inbox_stage(agent, text, &error)) {
        agent_note(agent, "storage", error->message);
        agent_due(agent, now_ms() + SECOND);
        return true;
    }
    agent_note(agent, NULL, NULL);
    agent->rec.phase = PHASE_SENDING;
    agent->rec.deliveries++;
    agent->delivery.repeated = false;
    agent->delivery.since = agent->delivery.stroke_at = now_ms();
    return agent_commit(agent, NULL);
}

/* Its tmux server lives on without a socket, as when a logout has removed the runtime directory. */
static bool is_out_of_reach(const struct agent *agent)
{
    return agent->sight && agent->sight->server && agent->sight->server != agent->rec.server;
}

bool deliver_step(struct agent *agent)
{
    struct record *rec = &agent->rec;
    bool wanted = rec->phase == PHASE_PENDING || rec->phase == PHASE_SENDING;
    bool possible = rec->stage == STAGE_RUNNING && !rec->closing && !agent_is_one_shot(agent);
    if (possible && wanted && is_out_of_reach(agent)) {
        if (rec->phase == PHASE_SENDING)
            deliver_give_up(agent, "delivery_unknown", "its window can no longer be reached", NULL);
        program_close(agent, SIGTERM);
        agent->wake_at = 0;
        return true;
    }
    if (possible && !rec->ready)
        readiness_await(agent);
    if (possible && rec->own_draft && agent->harness->clear_keys && rec->phase < PHASE_SENDING)
        return paste_take_back(agent);
    if (!wanted || !possible || !rec->ready || rec->closing || !requests_only_seen(agent)) {
        agent->delivery.since = 0;
        return true;
    }
    if (!agent->delivery.since)
        agent->delivery.since = agent->delivery.stroke_at = now_ms();
    return agent->harness->delivery == DELIVER_INBOX ? inbox_step(agent) : paste_step(agent);
}
