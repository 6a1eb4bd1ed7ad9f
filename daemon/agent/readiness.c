#include "daemon/agent/readiness.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/agent/deliver.h"
#include "daemon/agent/program.h"
#include "daemon/agent/requests.h"

#include <signal.h>

#define BLANK_LIMIT (2 * MINUTE)

enum {
    STILL_MS = 5000
};

enum screen_kind readiness_judge(struct agent *agent, const struct screen *screen)
{
    const struct harness *harness = agent->harness;
    enum screen_kind kind = harness->read_screen ? harness->read_screen(screen)
                            : agent->rec.ready   ? SCREEN_INPUT
                                                 : SCREEN_UNKNOWN;
    guint hash = g_str_hash(screen->text);
    if (hash != agent->launch.screen_hash || !agent->launch.still_since || kind != SCREEN_UNKNOWN) {
        agent->launch.screen_hash = hash;
        agent->launch.still_since = now_ms();
    }
    bool still = now_ms() - agent->launch.still_since >= (harness->start_ms ? harness->start_ms : STILL_MS);
    if (kind == SCREEN_UNKNOWN && still && !text_is_blank(screen->text))
        kind = SCREEN_DIALOG;

    if (kind == SCREEN_DIALOG || kind == SCREEN_LOGIN)
        requests_add_seen(agent, kind == SCREEN_LOGIN ? "login" : "dialog", screen->text);
    else if (kind != SCREEN_UNKNOWN)
        requests_withdraw_seen(agent);
    return kind;
}

const struct screen *readiness_look(struct agent *agent, int64_t since, int64_t quickest)
{
    const struct sight *sight = agent_look(agent, CLAMP((now_ms() - since) / 64, quickest, 500));
    return sight ? sight->screen : NULL;
}

void readiness_await(struct agent *agent)
{
    const struct screen *screen =
        readiness_look(agent, agent->launch.since, agent->harness->ready_on_screen ? 5 : 100);
    if (!screen)
        return;
    if (readiness_judge(agent, screen) == SCREEN_INPUT && agent->harness->ready_on_screen) {
        agent->rec.ready = true;
    } else if (json_count(agent->rec.requests) || screen->watched) {
        agent->launch.since = MAX(agent->launch.since, now_ms() - BLANK_LIMIT / 4);
    } else if (now_ms() > agent->launch.since + BLANK_LIMIT) {
        program_close(agent, SIGTERM);
        deliver_give_up(agent, "not_ready", "the program did not become ready in two minutes", screen);
    }
}
