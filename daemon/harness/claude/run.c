#include "daemon/harness/claude/run.h"

#include "common/duration.h"
#include "daemon/harness/claude/phases.h"
#include "daemon/harness/claude/requests.h"

bool claude_is_headless(const struct session *session)
{
    return json_is(session->spec, "backend", "spawn");
}

void claude_run_begin(struct session *session, int64_t time, const char *prompt)
{
    json_object *run = json_object_new_object();
    json_set_int(run, "time", time);
    json_set(session->memo, "run", run);
    FORGET(session, "held", "woken");
    REPORT(session, REPORT_ACCEPTED, .text = prompt);
    if (prompt)
        REPORT(session, REPORT_ENTRY, .name = "user", .text = prompt);
}

json_object *claude_run_need(struct session *session, int64_t time)
{
    if (!json_get(session->memo, "run"))
        claude_run_begin(session, time, NULL);
    json_object *run = json_get(session->memo, "run");
    json_object_object_del(run, "id");
    return run;
}

void claude_run_end(struct session *session, int64_t time, const struct report *outcome)
{
    claude_requests_settle_before(session, INT64_MAX);
    session->report(session, outcome);
    json_set_int(session->memo, "floor", time);
    FORGET(session, "run", "held", "woken", "dialog");
}

static void begin_queued(struct session *session, int64_t time)
{
    g_autofree char *prompt = g_strdup(json_str(session->memo, "queued"));
    FORGET(session, "queued");
    if (prompt)
        claude_run_begin(session, time, prompt);
}

void claude_run_interrupted(struct session *session, int64_t time)
{
    FORGET(session, "queued");
    claude_run_end(session, time, &(struct report){REPORT_STOPPED});
}

void claude_run_failed(struct session *session, int64_t time, json_object *failure)
{
    const char *reason = "model_error", *text = json_str(failure, "last_assistant_message");
    if (json_is(failure, "error", "authentication_failed") ||
        json_is(failure, "error", "oauth_org_not_allowed"))
        reason = "auth";
    else if (json_is(failure, "error", "rate_limit") || json_is(failure, "error", "billing_error"))
        reason = "quota";
    REPORT(session, REPORT_ENTRY, .name = "error", .text = text ?: reason);
    claude_run_end(session, time, &(struct report){REPORT_FAILED, .name = reason, .text = text});
    begin_queued(session, time);
}

json_object *claude_stop_proposed(const struct session *session)
{
    return json_get(json_get(session->memo, "run"), "stop");
}

void claude_stop_overrule(struct session *session)
{
    if (claude_stop_proposed(session))
        json_set_bool(claude_stop_proposed(session), "overruled", true);
}

bool claude_awaits_agents(json_object *tasks)
{
    JSON_EACH (task, tasks)
        if (json_is(task, "type", "subagent") || json_is(task, "type", "workflow"))
            return true;
    return false;
}

void claude_stop_confirm(struct session *session, bool last)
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
    FORGET(session, "run");

    /* A person's prompt takes over from background work, so that its answer is not taken for this one's. */
    if (last || json_str(session->memo, "queued") ||
        (!json_count(tasks) && !json_flag(session->memo, "woken"))) {
        claude_run_end(session, time, &(struct report){REPORT_DONE, .text = answer});
        if (!last)
            begin_queued(session, time);
    } else if (!claude_awaits_agents(tasks)) {
        json_set_str(session->memo, "held", answer);
        REPORT(session, REPORT_HOLD, .text = answer);
    }
}

/* Without a terminal it exits without waiting for its StopFailure hook, which may then never get to run. */
void claude_on_exit(struct session *session)
{
    json_object *error = json_get(json_get(session->memo, "run"), "error");
    if (session->working && error && claude_is_headless(session))
        claude_run_failed(session, now_ms(), error);
}

bool claude_lost_prompt(const struct session *session)
{
    const char *id = json_str(json_get(session->memo, "run"), "id");
    return id && !json_is(session->memo, "saved", id);
}
