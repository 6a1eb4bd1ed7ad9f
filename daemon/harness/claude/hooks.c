/* What the hooks say about a run. */
#include "daemon/harness/claude/run.h"

#include "daemon/harness/claude/phases.h"
#include "daemon/harness/claude/requests.h"
#include "daemon/harness/reading.h"

#include <string.h>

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
        claude_run_interrupted(session, time);
    FORGET(session, "status", "queued", "woken", "dialog", "held", "run", "requests");
    json_set_bool(session->memo, "empty", !json_is(payload, "source", "resume"));
    json_set_int(session->memo, "floor", time);
    REPORT(session, REPORT_READY);
}

static void on_prompt(struct session *session, json_object *payload, int64_t time)
{
    const char *prompt = json_str(payload, "prompt") ?: "";
    json_object *stop = claude_stop_proposed(session);
    bool wake_up = g_str_has_prefix(prompt, WAKE_UP);
    if (wake_up && stop && !json_flag(stop, "overruled")) {
        json_set_bool(session->memo, "woken", true);
        claude_stop_confirm(session, false);
    }
    if (!json_get(session->memo, "run") || !session->working) {
        claude_run_begin(session, time, wake_up ? NULL : prompt);
        if (!wake_up)
            json_set_str(json_get(session->memo, "run"), "id", json_str(payload, "prompt_id"));
    } else if (!wake_up) {
        g_autofree char *all = g_strjoin("\n", json_str(session->memo, "queued") ?: "", prompt, NULL);
        json_set_str(session->memo, "queued", g_strchug(all));
    }
}

static void on_tool(struct session *session, json_object *payload, int64_t time)
{
    if (!json_str(payload, "agent_id")) {
        json_object *run = claude_run_need(session, time);
        json_set_int(run, "unlogged", json_int(run, "unlogged") + 1);
        claude_stop_overrule(session);
    }
    if (session->working)
        REPORT(session, REPORT_TOOL, .name = json_str(payload, "tool_name"),
               .text = tool_subject(json_get(payload, "tool_input")));
}

static void on_stop(struct session *session, json_object *record, int64_t time)
{
    /* Unless this one follows from an overruled stop, the earlier one stood, and we missed the moment. */
    if (claude_stop_proposed(session) && !json_flag(json_get(record, "payload"), "stop_hook_active"))
        claude_stop_confirm(session, false);
    json_set(claude_run_need(session, time), "stop", json_object_get(record));
}

static void on_session_end(struct session *session)
{
    /* Without a terminal there is no other confirmation. With one, a person or a signal is ending it. */
    json_object *stop = claude_stop_proposed(session);
    if (claude_is_headless(session) && stop && !json_flag(stop, "overruled") &&
        !claude_awaits_agents(json_get(json_get(stop, "payload"), "background_tasks")))
        claude_stop_confirm(session, true);
}

void claude_on_hook(struct session *session, json_object *record)
{
    json_object *payload = json_get(record, "payload");
    const char *event = json_str(payload, "hook_event_name") ?: "";
    int64_t time = json_int(record, "time");
    bool from_subagent = json_str(payload, "agent_id");
    FORGET(session, "seen");

    if (strcmp(event, "PreToolUse") == 0) {
        on_tool(session, payload, time);
    } else if (strcmp(event, "PermissionRequest") == 0) {
        FORGET(session, "dialog");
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
            claude_run_failed(session, time, payload);
    }
}
