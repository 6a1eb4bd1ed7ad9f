#include "daemon/agent/logins.h"

#include "daemon/agent/transcript.h"
#include "daemon/harness/credentials.h"
#include "daemon/harness/profile.h"

static bool settle(struct agent *agent, struct credentials *credentials, GError **error)
{
    g_autoptr(GString) news = g_string_new(NULL);
    bool settled = credentials_settle(credentials, news, error);
    if (news->len)
        transcript_warn(agent, "%s", g_strchomp(news->str));
    return settled;
}

bool logins_settle(struct agent *agent, GError **error)
{
    if (!agent->harness || !profile_is_built(agent->harness->profile, agent->rec.spec))
        return true;
    g_autoptr(credentials_t) credentials = credentials_load(agent->dir);
    return settle(agent, credentials, error);
}

bool logins_step(struct agent *agent)
{
    if (agent->rec.stage == STAGE_EXITED) {
        g_autoptr(GError) error = NULL;
        g_clear_pointer(&agent->credentials, credentials_free);
        if (!logins_settle(agent, &error))
            transcript_warn(agent, "%s", error->message);
    } else if (agent->rec.stage == STAGE_RUNNING &&
               profile_is_built(agent->harness->profile, agent->rec.spec)) {
        if (!agent->credentials) {
            agent->credentials = credentials_load(agent->dir);
            credentials_watch(agent->credentials, agent->wake);
        }
        /* A failure is tried again at each step, and told of at the exit. */
        settle(agent, agent->credentials, NULL);
    }
    return true;
}
