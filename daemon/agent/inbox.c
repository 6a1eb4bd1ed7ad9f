#include "daemon/agent/inbox.h"

#include "common/duration.h"
#include "common/file.h"
#include "daemon/agent/deliver.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define STAGED_FILE INBOX_FILE ".staged"

bool inbox_stage(struct agent *agent, const char *text, GError **error)
{
    g_autofree char *staged = agent_file(agent, STAGED_FILE);
    return agent->harness->delivery != DELIVER_INBOX || file_write(staged, text, -1, error);
}

bool inbox_recall(struct agent *agent)
{
    g_autofree char *staged = agent_file(agent, STAGED_FILE), *inbox = agent_file(agent, INBOX_FILE);
    return agent->harness->delivery == DELIVER_INBOX && (unlink(staged) == 0 || unlink(inbox) == 0);
}

bool inbox_step(struct agent *agent)
{
    if (agent->rec.phase == PHASE_PENDING && !deliver_begin(agent))
        return false;
    if (agent->rec.phase != PHASE_SENDING)
        return true;
    g_autofree char *staged = agent_file(agent, STAGED_FILE), *inbox = agent_file(agent, INBOX_FILE);
    if (rename(staged, inbox) < 0 && errno != ENOENT)
        agent_note(agent, "storage", g_strerror(errno));
    if (!agent_due(agent, agent->delivery.since + deliver_patience()))
        return true;
    const struct sight *sight = agent_look(agent, 0);
    if (sight && sight->screen && agent->harness->read_screen &&
        agent->harness->read_screen(sight->screen) == SCREEN_BUSY)
        agent_due(agent, (agent->delivery.since = now_ms()) + deliver_patience());
    else if (sight && inbox_recall(agent))
        deliver_give_up(agent, "not_delivered", "the program did not pick the prompt up", sight->screen);
    else if (sight)
        deliver_give_up(agent, "delivery_unknown", "the program did not confirm the prompt", sight->screen);
    return true;
}
