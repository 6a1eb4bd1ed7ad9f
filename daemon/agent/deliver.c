#include "daemon/agent/deliver.h"

#include "common/duration.h"
#include "common/file.h"
#include "common/limits.h"
#include "common/text.h"
#include "daemon/agent/program.h"
#include "daemon/agent/prompts.h"
#include "daemon/agent/reports.h"
#include "daemon/agent/requests.h"
#include "daemon/config/config.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define STAGED_FILE INBOX_FILE ".staged"
#define BLANK_LIMIT (2 * MINUTE)
enum {
    STILL_MS = 5000,
    DROPPED_MS = 3000,
    ENTER_REPEAT_MS = 500,
    MAX_ENTERS = 4
};

static const char continuation[] =
    "This session was interrupted before you finished. Check the current state, "
    "then continue the last request from where you left off.";

static int64_t accept_limit(void)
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

bool deliver_recall(struct agent *agent)
{
    g_autofree char *staged = agent_file(agent, STAGED_FILE), *inbox = agent_file(agent, INBOX_FILE);
    return agent->harness->delivery == DELIVER_INBOX && (unlink(staged) == 0 || unlink(inbox) == 0);
}

/* What a person would see: SCREEN_UNKNOWN that has stood still for long enough is a dialog that we do not
 * know. */
static enum screen_kind classify(struct agent *agent, const struct screen *screen)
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

/* Looks often while a wait is young, and ever less as it drags on. */
static const struct screen *look(struct agent *agent, int64_t since, int64_t quickest)
{
    const struct sight *sight = agent_look(agent, CLAMP((now_ms() - since) / 64, quickest, 500));
    return sight ? sight->screen : NULL;
}

static void give_up(struct agent *agent, const char *reason, const char *what, const struct screen *screen)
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

static void await_ready(struct agent *agent)
{
    const struct screen *screen = look(agent, agent->launch.since, agent->harness->ready_on_screen ? 5 : 100);
    if (!screen)
        return;
    if (classify(agent, screen) == SCREEN_INPUT && agent->harness->ready_on_screen) {
        agent->rec.ready = true;
    } else if (json_count(agent->rec.requests) || screen->watched) {
        agent->launch.since = MAX(agent->launch.since, now_ms() - BLANK_LIMIT / 4);
    } else if (now_ms() > agent->launch.since + BLANK_LIMIT) {
        program_close(agent, SIGTERM);
        give_up(agent, "not_ready", "the program did not become ready in two minutes", screen);
    }
}

static bool begin_sending(struct agent *agent)
{
    g_autoptr(GError) error = NULL;
    bool forgets = agent->harness->ends_on_exit && !(agent->harness->abilities & CAN_RESUME);
    g_autofree char *text = deliver_stage(agent, !agent->rec.conversed || forgets, &error);
    g_autofree char *staged =
        agent->harness->delivery == DELIVER_INBOX ? agent_file(agent, STAGED_FILE) : NULL;
    if (!text || (staged && !file_write(staged, text, -1, &error))) {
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

static bool step_inbox(struct agent *agent)
{
    if (agent->rec.phase == PHASE_PENDING && !begin_sending(agent))
        return false;
    if (agent->rec.phase != PHASE_SENDING)
        return true;
    g_autofree char *staged = agent_file(agent, STAGED_FILE), *inbox = agent_file(agent, INBOX_FILE);
    if (rename(staged, inbox) < 0 && errno != ENOENT)
        agent_note(agent, "storage", g_strerror(errno));
    if (!agent_due(agent, agent->delivery.since + accept_limit()))
        return true;
    const struct sight *sight = agent_look(agent, 0);
    if (sight && sight->screen && agent->harness->read_screen &&
        agent->harness->read_screen(sight->screen) == SCREEN_BUSY)
        agent_due(agent, (agent->delivery.since = now_ms()) + accept_limit());
    else if (sight && deliver_recall(agent))
        give_up(agent, "not_delivered", "the program did not pick the prompt up", sight->screen);
    else if (sight)
        give_up(agent, "delivery_unknown", "the program did not confirm the prompt", sight->screen);
    return true;
}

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

bool deliver_was_begun(const struct agent *agent, const struct screen *screen)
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

/* Our own text is cleared at the first look, since any draft after that is a person's. */
static bool take_back_draft(struct agent *agent)
{
    bool look_failed = agent->sight && !agent->sight->screen;
    const struct screen *screen = look(agent, now_ms(), look_failed ? 500 : 0);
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

static bool step_terminal(struct agent *agent)
{
    const struct screen *screen =
        look(agent, agent->delivery.since, agent->rec.phase == PHASE_SENDING ? 3 : 0);
    if (!screen)
        return true;
    enum screen_kind kind = classify(agent, screen);
    int enters = enters_sent(agent, screen);
    if (json_count(agent->rec.requests) || kind == SCREEN_BUSY) {
        agent->delivery.stroke_at = now_ms();
    } else if (enters < 0 && kind == SCREEN_DRAFT) {
        if (now_ms() > agent->delivery.since + SECOND / 2)
            agent_note(agent, "draft", "waiting for the text in its input box to be sent or cleared");
    } else if (enters < 0 && kind == SCREEN_INPUT) {
        if (agent->rec.phase == PHASE_PENDING && !begin_sending(agent))
            return false;
        if (agent->rec.phase == PHASE_SENDING)
            send_text(agent, screen);
    } else if (enters == 0 && kind == SCREEN_INPUT && agent->harness->drops_pastes &&
               !agent->delivery.repeated) {
        agent->delivery.repeated = agent_due(agent, agent->delivery.stroke_at + DROPPED_MS);
        if (agent->delivery.repeated)
            send_text(agent, screen);
    } else if (enters >= 0 && now_ms() > agent->delivery.stroke_at + accept_limit()) {
        give_up(agent, "delivery_unknown", "the program did not confirm the prompt", screen);
    } else if (enters >= 0 && enters < MAX_ENTERS && (kind == SCREEN_DRAFT || !agent->harness->read_screen)) {
        submit(agent, screen, enters);
    }
    return true;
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
            give_up(agent, "delivery_unknown", "its window can no longer be reached", NULL);
        program_close(agent, SIGTERM);
        agent->wake_at = 0;
        return true;
    }
    if (possible && !rec->ready)
        await_ready(agent);
    if (possible && rec->own_draft && agent->harness->clear_keys && rec->phase < PHASE_SENDING)
        return take_back_draft(agent);
    if (!wanted || !possible || !rec->ready || rec->closing || !requests_only_seen(agent)) {
        agent->delivery.since = 0;
        return true;
    }
    if (!agent->delivery.since)
        agent->delivery.since = agent->delivery.stroke_at = now_ms();
    return agent->harness->delivery == DELIVER_INBOX ? step_inbox(agent) : step_terminal(agent);
}
