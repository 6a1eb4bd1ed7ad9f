#include "daemon/agent/paste.h"

#include "common/duration.h"
#include "common/file.h"
#include "common/limits.h"
#include "daemon/agent/deliver.h"
#include "daemon/agent/prompts.h"
#include "daemon/agent/readiness.h"
#include "daemon/agent/reports.h"

#include <inttypes.h>
#include <string.h>

enum {
    DROPPED_MS = 3000,
    ENTER_REPEAT_MS = 500,
    MAX_ENTERS = 4
};

static void on_sent(const struct tmux_reply *reply, void *data)
{
    g_autoptr(agent_t) agent = data;
    agent->delivery.since = agent->delivery.stroke_at = now_ms();
    agent_wake(agent);
}

/* The mark says which attempt this is, and how many Enters it has had. */
static void send_marked(struct agent *agent, GArray *strokes, int enters)
{
    g_autofree char *mark = g_strdup_printf("%" PRId64 ":%d", agent->rec.deliveries, enters);
    agent->delivery.stroke_at = now_ms();
    pane_send(agent_pane(agent), strokes, mark, on_sent, agent_ref(agent));
}

/* -1 if the text has not been sent. */
static int enters_sent(const struct agent *agent, const struct screen *screen)
{
    char *rest;
    bool ours = g_ascii_strtoll(screen->mark, &rest, 10) == agent->rec.deliveries && *rest == ':';
    return ours && agent->rec.phase == PHASE_SENDING ? (int)g_ascii_strtoll(rest + 1, NULL, 10) : -1;
}

bool paste_was_begun(const struct agent *agent, const struct screen *screen)
{
    return enters_sent(agent, screen) >= 0;
}

/* A built-in harness's program always reads keys. */
static enum pane_input input_of(const struct agent *agent, const struct screen *screen)
{
    return agent->harness->manifest ? pane_input(screen) : INPUT_KEYS;
}

/* Makes `text` fit for a terminal in line mode, or returns false. */
static bool fit_lines(struct agent *agent, char *text)
{
    for (char *end = text + strlen(text); end > text && end[-1] == '\n';)
        *--end = '\0';
    const char *line = text, *end;
    while (*(end = strchrnul(line, '\n')) && end - line <= PANE_LINE_BYTES)
        line = end + 1;
    if (end - line <= PANE_LINE_BYTES)
        return true;
    /* A line editor leaves line mode only a moment after the program has signalled. */
    if (now_ms() > agent->delivery.since + SECOND) {
        g_autofree char *message = g_strdup_printf(
            "the program reads its terminal by lines, which would cut the prompt's line of %td bytes at %d; "
            "shorten it, or give the harness \"prompt: file\"",
            end - line, PANE_LINE_BYTES);
        prompts_end(agent, STATE_FAILED, "not_delivered", message);
    }
    return false;
}

static void send_text(struct agent *agent, const struct screen *screen)
{
    g_autofree char *path = agent_file(agent, PROMPT_FILE);
    g_autofree char *raw = file_read(path, LIMIT_PROMPT + LIMIT_CONFIG_FILE + 2, NULL, NULL);
    if (!raw)
        return;
    g_autofree char *text = strokes_safe_text(raw);
    if (input_of(agent, screen) != INPUT_KEYS && !fit_lines(agent, text))
        return;
    g_autoptr(GArray) strokes = strokes_new();
    /* In case the first paste is only late. */
    if (agent->delivery.repeated)
        strokes_add_keys(strokes, agent->harness->clear_keys);
    if (agent->harness->compose)
        agent->harness->compose(agent_session(agent), text, strokes);
    else
        strokes_add(strokes, STROKE_PASTE, text);
    bool together = agent->harness->enter_delay_ms < 0;
    if (together)
        strokes_add(strokes, STROKE_KEY, "Enter");
    send_marked(agent, strokes, together);
}

bool paste_take_back(struct agent *agent)
{
    bool look_failed = agent->sight && !agent->sight->screen;
    const struct screen *screen = readiness_look(agent, now_ms(), look_failed ? 500 : 0);
    if (!screen)
        return true;
    agent->rec.own_draft = false;
    if (!agent_commit(agent, NULL))
        return false;
    if (agent->harness->read_screen(screen) == SCREEN_DRAFT) {
        g_autoptr(GArray) strokes = strokes_new();
        strokes_add_keys(strokes, agent->harness->clear_keys);
        pane_send(agent_pane(agent), strokes, NULL, NULL, NULL);
    }
    return true;
}

/* In line mode an Enter cannot be ignored, and a second one would be a prompt of its own. */
static void submit(struct agent *agent, const struct screen *screen, int enters)
{
    int64_t pause = enters ? ENTER_REPEAT_MS << (enters - 1) : agent->harness->enter_delay_ms;
    if (!agent_due(agent, agent->delivery.stroke_at + pause))
        return;
    enum pane_input input = enters ? input_of(agent, screen) : INPUT_KEYS;
    if (input == INPUT_KEYS) {
        g_autoptr(GArray) enter = strokes_new();
        strokes_add(enter, STROKE_KEY, "Enter");
        send_marked(agent, enter, enters + 1);
    } else if (input == INPUT_LINES_READ && !agent->rec.confirms) {
        reports_infer_acceptance(agent);
        agent->wake_at = 0;
    }
}

bool paste_step(struct agent *agent)
{
    const struct screen *screen =
        readiness_look(agent, agent->delivery.since, agent->rec.phase == PHASE_SENDING ? 3 : 0);
    if (!screen)
        return true;
    enum screen_kind kind = readiness_judge(agent, screen);
    int enters = enters_sent(agent, screen);
    if (json_count(agent->rec.requests) || kind == SCREEN_BUSY) {
        agent->delivery.stroke_at = now_ms();
    } else if (enters < 0 && kind == SCREEN_DRAFT) {
        if (now_ms() > agent->delivery.since + SECOND / 2)
            agent_note(agent, "draft", "waiting for the text in its input box to be sent or cleared");
    } else if (enters < 0 && kind == SCREEN_INPUT) {
        if (agent->rec.phase == PHASE_PENDING && !deliver_begin(agent))
            return false;
        if (agent->rec.phase == PHASE_SENDING)
            send_text(agent, screen);
    } else if (enters == 0 && kind == SCREEN_INPUT && agent->harness->drops_pastes &&
               !agent->delivery.repeated) {
        agent->delivery.repeated = agent_due(agent, agent->delivery.stroke_at + DROPPED_MS);
        if (agent->delivery.repeated)
            send_text(agent, screen);
    } else if (enters >= 0 && now_ms() > agent->delivery.stroke_at + deliver_patience()) {
        deliver_give_up(agent, "delivery_unknown", "the program did not confirm the prompt", screen);
    } else if (enters >= 0 && enters < MAX_ENTERS && (kind == SCREEN_DRAFT || !agent->harness->read_screen)) {
        submit(agent, screen, enters);
    }
    return true;
}
