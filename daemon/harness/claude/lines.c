/* What the session file says about a run. */
#include "daemon/harness/claude/run.h"

#include "common/duration.h"
#include "daemon/harness/claude/phases.h"
#include "daemon/harness/reading.h"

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
            FORGET(session, "woken");
        if (!wake_up)
            FORGET(session, "queued");
    }
}

static bool confirms_stop(const struct session *session, json_object *line, json_object *stop)
{
    if (!claude_is_headless(session))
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
        FORGET(session, "empty");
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
        claude_stop_confirm(session, false);
    else if (json_is(line, "type", "user") &&
             g_str_has_prefix(first_text(message), "[Request interrupted by user"))
        claude_run_interrupted(session, time);
    else if (json_is(line, "type", "user") && g_str_has_prefix(first_text(message), "Stop hook feedback")) {
        json_set_bool(run, "answered", false);
        if (after_stop)
            claude_stop_overrule(session);
    }
}
