/*
 * Follows a prompt from its start to its real end. A Stop hook only proposes an end: another hook can
 * overrule it, and background work can start the model again. It is confirmed by the status file, which is
 * quick, or by the session file, which lags by a tenth of a second but is still there after the daemon was
 * away.
 *
 * The memo holds:
 *   status        the path of the status file
 *   empty         the session file holds no prompt yet
 *   saved         the id of the last prompt that it holds
 *   floor         session lines up to this time are accounted for
 *   message       the id of the last model response
 *   queued        a prompt that a person typed meanwhile, and that runs next with no hook of its own
 *   woken         the end of a background task is waiting to start the model again
 *   seen          the stamp of the status, and `seen_at`, when we first saw it with no hook since
 *   dialog        a dialog without a hook was reported
 *   held          the answer, while background shells run
 *   run           the model is at work; see begin_run()
 */
#include "common/duration.h"
#include "daemon/harness/claude/files.h"
#include "daemon/harness/claude/phases.h"
#include "daemon/harness/claude/requests.h"
#include "daemon/harness/reading.h"

#include <string.h>

#define WAKE_UP "<task-notification>"

/* A status that no hook explains must last this long, since the hook may be on its way. */
enum {
    SETTLE_MS = 500
};

static void forget(struct session *session, const char *key)
{
    json_object_object_del(session->memo, key);
}

static bool is_headless(const struct session *session)
{
    return json_is(session->spec, "backend", "spawn");
}

/*
 * A run lasts from a prompt or a wake-up until the model rests. It notes:
 *   time, and `stop`: the last Stop hook's record, with `overruled` once the model is known to have gone on
 *   id: of its prompt, until the model is known to have responded
 *   unlogged: how many tool calls the hooks know of, and the session file does not yet
 *   answered: the session file has the closing response; or `error`: the provider's refusal in its place
 */
static void begin_run(struct session *session, int64_t time, const char *prompt)
{
    json_object *run = json_object_new_object();
    json_set_int(run, "time", time);
    json_set(session->memo, "run", run);
    forget(session, "held");
    forget(session, "woken");
    REPORT(session, REPORT_ACCEPTED, .text = prompt);
    if (prompt)
        REPORT(session, REPORT_ENTRY, .name = "user", .text = prompt);
}

/* For a sign of a response. The model also starts with no hook, as after a person's shell command. */
static json_object *need_run(struct session *session, int64_t time)
{
    if (!json_get(session->memo, "run"))
        begin_run(session, time, NULL);
    json_object *run = json_get(session->memo, "run");
    json_object_object_del(run, "id");
    return run;
}

static void end_prompt(struct session *session, int64_t time, const struct report *outcome)
{
    claude_requests_settle_before(session, INT64_MAX);
    session->report(session, outcome);
    json_set_int(session->memo, "floor", time);
    forget(session, "run");
    forget(session, "held");
    forget(session, "woken");
    forget(session, "dialog");
}

static void begin_queued(struct session *session, int64_t time)
{
    g_autofree char *prompt = g_strdup(json_str(session->memo, "queued"));
    forget(session, "queued");
    if (prompt)
        begin_run(session, time, prompt);
}

static void interrupted(struct session *session, int64_t time)
{
    forget(session, "queued");
    end_prompt(session, time, &(struct report){REPORT_STOPPED});
}

/* `failure` is a StopFailure payload, or has its members. */
static void failed(struct session *session, int64_t time, json_object *failure)
{
    const char *reason = "model_error", *text = json_str(failure, "last_assistant_message");
    if (json_is(failure, "error", "authentication_failed") ||
        json_is(failure, "error", "oauth_org_not_allowed"))
        reason = "auth";
    else if (json_is(failure, "error", "rate_limit") || json_is(failure, "error", "billing_error"))
        reason = "quota";
    REPORT(session, REPORT_ENTRY, .name = "error", .text = text ?: reason);
    end_prompt(session, time, &(struct report){REPORT_FAILED, .name = reason, .text = text});
    begin_queued(session, time);
}

static json_object *proposed_stop(const struct session *session)
{
    return json_get(json_get(session->memo, "run"), "stop");
}

static bool awaits_agents(json_object *tasks)
{
    JSON_EACH (task, tasks)
        if (json_is(task, "type", "subagent") || json_is(task, "type", "workflow"))
            return true;
    return false;
}

/* The proposed stop stands. With `last`, the program is leaving, so nothing can follow it. */
static void confirm_stop(struct session *session, bool last)
{
    g_autoptr(json_object) run = json_object_get(json_get(session->memo, "run"));
    json_object *payload = json_get(json_get(run, "stop"), "payload");
    json_object *tasks = json_get(payload, "background_tasks");
    const char *answer = json_str(payload, "last_assistant_message") ?: "";
    int64_t time = json_int(json_get(run, "stop"), "time");

    if (!json_flag(run, "answered")) {
        REPORT(session, REPORT_TURN, .last = true);
        if (*answer)
            REPORT(session, REPORT_ENTRY, .name = "assistant", .text = answer);
    }
    json_set_int(session->memo, "floor", time);
    forget(session, "run");

    /* A person's prompt takes over from background work, so that its answer is not taken for this one's. */
    if (last || json_str(session->memo, "queued") ||
        (!json_count(tasks) && !json_flag(session->memo, "woken"))) {
        end_prompt(session, time, &(struct report){REPORT_DONE, .text = answer});
        if (!last)
            begin_queued(session, time);
    } else if (!awaits_agents(tasks)) {
        json_set_str(session->memo, "held", answer);
        REPORT(session, REPORT_HOLD, .text = answer);
    }
}

static void note_session(struct session *session, json_object *payload)
{
    const char *id = json_str(payload, "session_id"), *path = json_str(payload, "transcript_path");
    /* Resumed from another directory, it at first names a file that it will never write. */
    if (json_is(payload, "source", "resume") && g_strcmp0(id, session->session_id) == 0)
        return;
    if (g_strcmp0(id, session->session_id) != 0 || g_strcmp0(path, session->session_file) != 0)
        REPORT(session, REPORT_SESSION, .id = id, .path = path);

    int64_t window = json_int(json_get(payload, "context_window"), "context_window_size");
    if (window || json_str(payload, "model"))
        REPORT(session, REPORT_USAGE, .window = window, .name = json_str(payload, "model"));
}

static void on_session_start(struct session *session, json_object *payload, int64_t time)
{
    if (json_is(payload, "source", "compact"))
        return;
    /* /clear ends background work along with the conversation. */
    if (json_is(payload, "source", "clear") && session->working)
        interrupted(session, time);
    static const char *const stale[] = {"status", "queued", "woken", "dialog", "held", "run", "requests"};
    for (size_t i = 0; i < G_N_ELEMENTS(stale); i++)
        forget(session, stale[i]);
    json_set_bool(session->memo, "empty", !json_is(payload, "source", "resume"));
    json_set_int(session->memo, "floor", time);
    REPORT(session, REPORT_READY);
}

static void on_prompt(struct session *session, json_object *payload, int64_t time)
{
    const char *prompt = json_str(payload, "prompt") ?: "";
    json_object *stop = proposed_stop(session);
    bool wake_up = g_str_has_prefix(prompt, WAKE_UP);
    if (wake_up && stop && !json_flag(stop, "overruled")) {
        json_set_bool(session->memo, "woken", true);
        confirm_stop(session, false);
    }
    if (!json_get(session->memo, "run") || !session->working) {
        begin_run(session, time, wake_up ? NULL : prompt);
        if (!wake_up)
            json_set_str(json_get(session->memo, "run"), "id", json_str(payload, "prompt_id"));
    } else if (!wake_up) {
        g_autofree char *all = g_strjoin("\n", json_str(session->memo, "queued") ?: "", prompt, NULL);
        json_set_str(session->memo, "queued", g_strchug(all));
    }
}

static void overrule_stop(struct session *session)
{
    if (proposed_stop(session))
        json_set_bool(proposed_stop(session), "overruled", true);
}

static void on_tool(struct session *session, json_object *payload, int64_t time)
{
    if (!json_str(payload, "agent_id")) {
        json_object *run = need_run(session, time);
        json_set_int(run, "unlogged", json_int(run, "unlogged") + 1);
        overrule_stop(session);
    }
    if (session->working)
        REPORT(session, REPORT_TOOL, .name = json_str(payload, "tool_name"),
               .text = tool_subject(json_get(payload, "tool_input")));
}

static void on_stop(struct session *session, json_object *record, int64_t time)
{
    /* Unless this one follows from an overruled stop, the earlier one stood, and we missed the moment. */
    if (proposed_stop(session) && !json_flag(json_get(record, "payload"), "stop_hook_active"))
        confirm_stop(session, false);
    json_set(need_run(session, time), "stop", json_object_get(record));
}

static void on_session_end(struct session *session)
{
    /* Without a terminal there is no other confirmation. With one, a person or a signal is ending it. */
    json_object *stop = proposed_stop(session);
    if (is_headless(session) && stop && !json_flag(stop, "overruled") &&
        !awaits_agents(json_get(json_get(stop, "payload"), "background_tasks")))
        confirm_stop(session, true);
}

void claude_on_hook(struct session *session, json_object *record)
{
    json_object *payload = json_get(record, "payload");
    const char *event = json_str(payload, "hook_event_name") ?: "";
    int64_t time = json_int(record, "time");
    bool from_subagent = json_str(payload, "agent_id");
    forget(session, "seen");

    if (strcmp(event, "PreToolUse") == 0) {
        on_tool(session, payload, time);
    } else if (strcmp(event, "PermissionRequest") == 0) {
        forget(session, "dialog");
        claude_requests_add(session, record);
    } else if (g_str_has_prefix(event, "PostToolUse")) {
        claude_requests_tool_ended(session, payload);
        if (!json_flag(session->memo, "dialog"))
            REPORT(session, REPORT_TOOL_DONE);
    } else if (strcmp(event, "SessionEnd") == 0) {
        on_session_end(session);
    } else if (!from_subagent) {
        note_session(session, payload);
        if (strcmp(event, "SessionStart") == 0)
            on_session_start(session, payload, time);
        else if (strcmp(event, "UserPromptSubmit") == 0)
            on_prompt(session, payload, time);
        else if (strcmp(event, "Stop") == 0)
            on_stop(session, record, time);
        else if (strcmp(event, "StopFailure") == 0 && session->working)
            failed(session, time, payload);
    }
}

static const char *first_text(json_object *message)
{
    return json_str(message, "content") ?: json_str(json_at(json_get(message, "content"), 0), "text") ?: "";
}

static void report_usage(struct session *session, json_object *message)
{
    json_object *usage = json_get(message, "usage");
    REPORT(session, REPORT_USAGE, .name = json_str(message, "model"),
           .tokens = json_int(usage, "input_tokens") + json_int(usage, "cache_creation_input_tokens") +
                     json_int(usage, "cache_read_input_tokens") + json_int(usage, "output_tokens"));
}

static void log_tool(struct session *session, json_object *block)
{
    const char *subject = tool_subject(json_get(block, "input"));
    g_autofree char *text = g_strjoin(": ", json_str(block, "name") ?: "", subject, NULL);
    REPORT(session, REPORT_ENTRY, .name = "tool", .text = text);
    json_object *run = json_get(session->memo, "run");
    if (run)
        json_set_int(run, "unlogged", json_int(run, "unlogged") - 1);
}

/* A response has a line for each of its blocks. */
static void on_response(struct session *session, json_object *message)
{
    bool last = !json_is(message, "stop_reason", "tool_use");
    json_object *run = json_get(session->memo, "run");
    if (run) {
        json_set_bool(run, "answered", last);
        json_object_object_del(run, "error");
        json_object_object_del(run, "id");
    }
    JSON_EACH (block, json_get(message, "content")) {
        if (json_is(block, "type", "text"))
            REPORT(session, REPORT_ENTRY, .name = "assistant", .text = json_str(block, "text"));
        else if (json_is(block, "type", "tool_use"))
            log_tool(session, block);
    }
    if (json_str(message, "id") && !json_is(session->memo, "message", json_str(message, "id"))) {
        json_set_str(session->memo, "message", json_str(message, "id"));
        REPORT(session, REPORT_TURN, .last = last);
    }
}

/* It recovers from some errors, so this is only the outcome if it then rests with no hook. */
static void note_error(json_object *run, json_object *line)
{
    json_object *failure = json_object_new_object();
    json_set_str(failure, "error", json_str(line, "error"));
    json_set_str(failure, "last_assistant_message", first_text(json_get(line, "message")));
    json_set(run, "error", failure);
}

static void on_queue(struct session *session, json_object *line)
{
    const char *content = json_str(line, "content");
    bool wake_up = content && g_str_has_prefix(content, WAKE_UP);
    if (json_is(line, "operation", "enqueue")) {
        if (wake_up)
            json_set_bool(session->memo, "woken", true);
    } else if (!json_is(line, "operation", "dequeue")) {
        /* It joined the run, or was taken back. */
        if (!wake_up && json_is(line, "operation", "remove") && json_str(session->memo, "queued"))
            REPORT(session, REPORT_ENTRY, .name = "user", .text = json_str(session->memo, "queued"));
        if (wake_up || !content)
            forget(session, "woken");
        if (!wake_up)
            forget(session, "queued");
    }
}

static bool confirms_stop(const struct session *session, json_object *line, json_object *stop)
{
    if (!is_headless(session))
        return json_is(line, "subtype", "turn_duration");
    /* There is no such line here, and the program stays busy for as long as its background work lasts. */
    return json_is(line, "subtype", "stop_hook_summary") && !json_flag(stop, "overruled") &&
           json_count(json_get(json_get(stop, "payload"), "background_tasks")) > 0;
}

void claude_on_line(struct session *session, json_object *line)
{
    json_object *message = json_get(line, "message"), *run = json_get(session->memo, "run");
    bool response = json_is(line, "type", "assistant") && !json_is(message, "model", "<synthetic>");
    if (response || json_str(line, "promptSource"))
        forget(session, "empty");
    if (json_str(line, "promptSource"))
        json_set_str(session->memo, "saved", json_str(line, "promptId"));
    if (response)
        report_usage(session, message);
    else if (json_is(line, "subtype", "compact_boundary"))
        REPORT(session, REPORT_USAGE, .tokens = json_int(json_get(line, "compactMetadata"), "postTokens"));

    int64_t time = instant_parse(json_str(line, "timestamp"));
    if (time <= json_int(session->memo, "floor"))
        return;
    if (response)
        on_response(session, message);
    if (response || !run || time < json_int(run, "time"))
        return;

    json_object *stop = json_get(run, "stop");
    bool after_stop = stop && time >= json_int(stop, "time");
    if (json_flag(line, "isApiErrorMessage"))
        note_error(run, line);
    else if (json_is(line, "type", "queue-operation"))
        on_queue(session, line);
    else if (after_stop && confirms_stop(session, line, stop))
        confirm_stop(session, false);
    else if (json_is(line, "type", "user") &&
             g_str_has_prefix(first_text(message), "[Request interrupted by user"))
        interrupted(session, time);
    else if (json_is(line, "type", "user") && g_str_has_prefix(first_text(message), "Stop hook feedback")) {
        json_set_bool(run, "answered", false);
        if (after_stop)
            overrule_stop(session);
    }
}

static json_object *read_status(struct session *session)
{
    json_object *status = claude_read_status(json_str(session->memo, "status"));
    /* It appears a little after the first hook. */
    g_autofree char *path = json_str(session->memo, "status") ? NULL : claude_find_status(session);
    if (!path)
        return status;
    json_set_str(session->memo, "status", path);
    REPORT(session, REPORT_WATCH, .path = path);
    return claude_read_status(path);
}

/* True from a later probe than the first to see this status, so that both streams have been read since. */
static bool has_settled(struct session *session, int64_t stamp)
{
    if (json_int(session->memo, "seen") != stamp) {
        json_set_int(session->memo, "seen", stamp);
        json_set_int(session->memo, "seen_at", now_ms());
    }
    return now_ms() - json_int(session->memo, "seen_at") >= SETTLE_MS;
}

static void on_rest(struct session *session, json_object *status, bool settled)
{
    json_object *run = json_get(session->memo, "run"), *stop = json_get(run, "stop");
    int64_t since = json_int(status, "statusUpdatedAt");
    if (stop && !json_flag(stop, "overruled")) {
        /* The hook has the closing response. What came before it must be in the log first. */
        bool logged =
            json_int(run, "unlogged") <= 0 && !json_flag(json_get(stop, "payload"), "stop_hook_active");
        if (since >= json_int(stop, "time") && (logged || settled))
            confirm_stop(session, false);
        return;
    }
    if (!settled || since < json_int(run, "time") || (!run && json_is(status, "status", "shell")))
        return;
    if (json_get(run, "error"))
        failed(session, since, json_get(run, "error"));
    else if (json_str(session->memo, "held"))
        end_prompt(session, since, &(struct report){REPORT_DONE, .text = json_str(session->memo, "held")});
    else
        interrupted(session, since); /* Esc before any output leaves no other trace. */
}

static void follow_dialogs(struct session *session, json_object *status, bool settled)
{
    bool waiting = json_is(status, "status", "waiting");
    if (!waiting)
        claude_requests_settle_before(session, json_int(status, "statusUpdatedAt"));

    if (waiting && settled && !claude_requests_pending(session)) {
        json_set_bool(session->memo, "dialog", true);
        REPORT(session, REPORT_DIALOG);
    } else if (!waiting && json_flag(session->memo, "dialog")) {
        forget(session, "dialog");
        REPORT(session, REPORT_UNBLOCKED);
    }
}

void claude_probe(struct session *session)
{
    if (!session->working)
        return;
    g_autoptr(json_object) status = read_status(session);
    if (!status)
        return;
    bool settled = has_settled(session, json_int(status, "statusUpdatedAt"));
    follow_dialogs(session, status, settled);
    if (json_is(status, "status", "idle") || json_is(status, "status", "shell"))
        on_rest(session, status, settled);
}

/* Without a terminal it exits without waiting for its StopFailure hook, which may then never get to run. */
void claude_on_exit(struct session *session)
{
    json_object *error = json_get(json_get(session->memo, "run"), "error");
    if (session->working && error && is_headless(session))
        failed(session, now_ms(), error);
}

bool claude_lost_prompt(const struct session *session)
{
    const char *id = json_str(json_get(session->memo, "run"), "id");
    return id && !json_is(session->memo, "saved", id);
}
