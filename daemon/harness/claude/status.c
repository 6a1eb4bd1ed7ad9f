/* What the status file says about a run. */
#include "daemon/harness/claude/run.h"

#include "common/duration.h"
#include "daemon/harness/claude/files.h"
#include "daemon/harness/claude/phases.h"
#include "daemon/harness/claude/requests.h"

/* A status that no hook explains must last this long, since the hook may be on its way. */
enum {
    SETTLE_MS = 500
};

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
            claude_stop_confirm(session, false);
        return;
    }
    if (!settled || since < json_int(run, "time") || (!run && json_is(status, "status", "shell")))
        return;
    if (json_get(run, "error"))
        claude_run_failed(session, since, json_get(run, "error"));
    else if (json_str(session->memo, "held"))
        claude_run_end(session, since,
                       &(struct report){REPORT_DONE, .text = json_str(session->memo, "held")});
    else
        claude_run_interrupted(session, since); /* Esc before any output leaves no other trace. */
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
        FORGET(session, "dialog");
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
