#include "daemon/agent/reports.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/agent/ending.h"
#include "daemon/agent/program.h"
#include "daemon/agent/prompts.h"
#include "daemon/agent/requests.h"
#include "daemon/agent/transcript.h"
#include "daemon/harness/models.h"

#include <signal.h>

enum {
    TOOL_CHARS = 200
};

static void add_entry(struct agent *agent, const char *speaker, const char *text)
{
    agent->rec.entries++;
    transcript_add(agent, speaker ? speaker : "assistant", text);
}

/* A custom harness has no session file, so its signals make up the conversation. */
static void add_custom_entry(struct agent *agent, const char *speaker, const char *text)
{
    if (agent->harness->manifest)
        add_entry(agent, speaker, text);
}

static void on_accepted(struct agent *agent, const char *text)
{
    struct record *rec = &agent->rec;
    rec->held_at = 0;
    if (rec->phase == PHASE_WORKING || rec->closing)
        return;
    if (rec->phase != PHASE_SENDING)
        prompts_adopt(agent, text);
    if (agent->harness->manifest && !agent->harness->ends_on_exit && !rec->delivered) {
        g_autofree char *prompt = prompts_text(agent);
        add_entry(agent, "user", prompt);
    }
    requests_withdraw(agent, NULL);
    agent_note(agent, NULL, NULL);
    rec->phase = PHASE_WORKING;
    rec->delivered = rec->conversed = rec->ready = true;
    rec->own_draft = false;
    agent_publish(agent);
}

void reports_infer_acceptance(struct agent *agent)
{
    on_accepted(agent, NULL);
}

static void on_usage(struct agent *agent, const struct report *report)
{
    struct record *rec = &agent->rec;
    if (report->name) {
        g_free(rec->model);
        rec->model = text_summary(report->name, TOOL_CHARS);
    }
    if (report->tokens > 0)
        rec->context_tokens = report->tokens;
    if (report->window > 0)
        rec->context_window = report->window;
    else if (!rec->context_window && rec->model)
        rec->context_window = model_window(rec->model);
}

static void on_session(struct agent *agent, const struct report *report)
{
    struct record *rec = &agent->rec;
    if (report->id)
        text_set(&rec->session_id, report->id);
    if (report->path && g_strcmp0(report->path, rec->session_file) != 0) {
        text_set(&rec->session_file, report->path);
        rec->session_offset = 0;
    }
}

static void on_tool(struct agent *agent, const struct report *report)
{
    g_autofree char *detail = text_summary(report->text ? report->text : "", TOOL_CHARS);
    g_autofree char *tool =
        g_strconcat(report->name ? report->name : "tool", *detail ? ": " : "", detail, NULL);
    g_free(agent->rec.tool);
    agent->rec.tool = text_summary(tool, TOOL_CHARS);
    add_custom_entry(agent, "tool", tool);
}

static void on_dialog(struct agent *agent)
{
    const struct sight *sight = agent_look(agent, SECOND);
    if (sight && sight->screen)
        requests_add_seen(agent, "dialog", sight->screen->text);
}

static void on_end(struct agent *agent, const struct report *report)
{
    if (report->kind == REPORT_DONE) {
        prompts_keep_text(agent, report->text ? report->text : "");
        add_custom_entry(agent, "assistant", report->text);
        agent->rec.has_background = false;
    }
    /* A custom harness has only `done` and `failed` with which to acknowledge our stop keys. */
    bool finished_anyway =
        report->kind == REPORT_DONE && !(agent->harness->manifest && json_flag(agent->rec.ending, "sent"));
    g_autofree char *reason = text_summary(report->name ? report->name : "", TOOL_CHARS);
    if (finished_anyway)
        prompts_end(agent, STATE_DONE, NULL, NULL);
    else if (agent->rec.ending)
        ending_finish(agent);
    else if (report->kind == REPORT_FAILED)
        prompts_end(agent, STATE_FAILED, *reason ? reason : "error", report->text);
    else
        prompts_end(agent, STATE_STOPPED, "interrupted", report->text);
}

/* Reports that only mean something while a prompt is being worked on. */
static void apply_to_prompt(struct agent *agent, const struct report *report)
{
    struct record *rec = &agent->rec;
    switch (report->kind) {
    case REPORT_ENTRY:
        if (g_strcmp0(report->name, "assistant") == 0 && !text_is_blank(report->text) && !rec->held_at)
            prompts_keep_text(agent, report->text);
        break;
    case REPORT_TURN:
        ending_count_turn(agent, report->last);
        break;
    case REPORT_TOOL:
        on_tool(agent, report);
        break;
    case REPORT_TOOL_DONE:
        g_clear_pointer(&rec->tool, g_free);
        break;
    case REPORT_HOLD:
        prompts_keep_text(agent, report->text ? report->text : "");
        rec->held_at = now_ms();
        break;
    case REPORT_READY:
        if (agent->harness->manifest && json_flag(rec->ending, "sent"))
            ending_finish(agent);
        break;
    case REPORT_DONE:
    case REPORT_FAILED:
    case REPORT_STOPPED:
        on_end(agent, report);
        break;
    default:
        break;
    }
}

/* What a custom harness's signal implies, since it may leave others out. */
static void apply_implied(struct agent *agent, const struct report *report)
{
    struct record *rec = &agent->rec;
    enum report_kind kind = report->kind;
    bool works = kind == REPORT_TURN || kind == REPORT_TOOL || kind == REPORT_DONE || kind == REPORT_FAILED;
    /* Once a program has signalled `accepted`, it must each time, so that a late signal ends nothing else. */
    if ((works || kind == REPORT_BLOCKED) && rec->phase == PHASE_SENDING && !rec->confirms)
        on_accepted(agent, NULL);
    if (works || kind == REPORT_READY)
        requests_withdraw(agent, NULL);
    if (kind == REPORT_FAILED && rec->phase == PHASE_PENDING && !rec->ready && !rec->closing) {
        program_close(agent, SIGTERM);
        prompts_end(agent, STATE_FAILED, "startup", report->text);
    }
}

static void apply(struct agent *agent, const struct report *report)
{
    struct record *rec = &agent->rec;
    if (agent->harness->manifest)
        apply_implied(agent, report);
    switch (report->kind) {
    case REPORT_READY:
        rec->ready = true;
        requests_withdraw_seen(agent);
        break;
    case REPORT_SESSION:
        on_session(agent, report);
        break;
    case REPORT_WATCH:
        text_set(&rec->watch_file, report->path);
        break;
    case REPORT_ACCEPTED:
        rec->confirms = true;
        on_accepted(agent, report->text);
        break;
    case REPORT_ENTRY:
        add_entry(agent, report->name, report->text);
        break;
    case REPORT_TURN:
        rec->turns++;
        break;
    case REPORT_TOOL_DONE:
        requests_withdraw_unawaited(agent);
        break;
    case REPORT_USAGE:
        on_usage(agent, report);
        break;
    case REPORT_BLOCKED:
        requests_add(agent, report);
        break;
    case REPORT_DIALOG:
        on_dialog(agent);
        break;
    case REPORT_UNBLOCKED:
        requests_withdraw(agent, report->id);
        break;
    default:
        break;
    }
    if (rec->phase == PHASE_WORKING)
        apply_to_prompt(agent, report);
}

void reports_from_harness(struct session *session, const struct report *report)
{
    struct agent *agent = (struct agent *)session;
    apply(agent, report);
    if (report->kind == REPORT_ENTRY || report->kind == REPORT_TURN || report->kind == REPORT_TOOL ||
        report->kind == REPORT_TOOL_DONE)
        agent->rec.progress_at = now_ms();
    agent_session(agent);
}

static void on_start(struct agent *agent, json_object *record)
{
    struct record *rec = &agent->rec;
    rec->stage = STAGE_RUNNING;
    rec->pid = json_int(record, "pid");
    rec->server = json_int(record, "server");
    text_set(&rec->pane, json_str(record, "pane"));
    agent->launch.since = now_ms();
    if (agent_is_one_shot(agent) && rec->phase == PHASE_PENDING && !rec->closing) {
        rec->phase = PHASE_SENDING;
        if (agent->harness->manifest)
            on_accepted(agent, NULL);
    }
}

void reports_from_journal(struct agent *agent, json_object *record)
{
    struct record *rec = &agent->rec;
    struct report report;
    if (json_is(record, "event", "start") && rec->stage == STAGE_OPENING) {
        on_start(agent, record);
    } else if (json_is(record, "event", "exit") && rec->stage != STAGE_EXITED) {
        rec->stage = STAGE_EXITED;
        rec->exit = json_object_get(record);
        json_set_int(rec->exit, "last_prompt", rec->last_prompt);
        agent->launch.failed_looks = 0;
        agent->sight = NULL;
    } else if (json_is(record, "event", "hook") && agent->harness->on_hook) {
        agent->harness->on_hook(agent_session(agent), record);
    } else if (report_from_record(record, &report)) {
        reports_from_harness(agent_session(agent), &report);
    }
}
