/* Methods that show agents. */
#include "daemon/api/methods.h"

#include "common/duration.h"
#include "common/limits.h"
#include "common/tail.h"
#include "common/text.h"
#include "daemon/agent/program.h"
#include "daemon/agent/requests.h"
#include "daemon/agent/transcript.h"
#include "daemon/agent/waiters.h"
#include "daemon/agent/workspace.h"
#include "daemon/api/refs.h"
#include "daemon/events/events.h"

#include <inttypes.h>

enum {
    RECENT_AGENTS = 20
};

static bool check_status(struct waiter *waiter)
{
    if (workspace_is_surveying(waiter->agent))
        return false;
    g_autoptr(GString) view = g_string_sized_new(1024);
    record_append_view(view, &waiter->agent->rec);
    call_reply_text(waiter->data, view->str);
    return true;
}

static void status(struct call *call, json_object *params)
{
    g_autoptr(agent_t) agent = refs_agent_of(call, params);
    struct waiter *waiter = agent ? waiters_add(&(struct waiter){agent, check_status, call}) : NULL;
    if (waiter)
        call_on_cancel(call, waiters_cancel, waiter);
}

static store_rows *select_agents(json_object *params)
{
    /* Each form has an index that makes its cost follow what it returns. */
    enum {
        CURRENT,
        ALL,
        IN_GROUP,
        IN_STATE,
        FORMS
    };
    static const char *const conditions[FORMS] = {
        [CURRENT] = "serial IN (SELECT serial FROM agents WHERE live OR changes IS NOT NULL UNION ALL"
                    " SELECT * FROM (SELECT serial FROM agents WHERE updated_at > ?4 AND NOT live"
                    " ORDER BY updated_at DESC LIMIT ?5))",
        [ALL] = "TRUE",
        [IN_GROUP] = "\"group\" = ?2 AND state = coalesce(?3, state)",
        [IN_STATE] = "state = ?3",
    };
    static char *statements[2][FORMS];
    bool brief = json_flag(params, "brief");
    char **sql = statements[brief];
    const char *group = json_str(params, "group"), *state = json_str(params, "state");
    int form = group ? IN_GROUP : state ? IN_STATE : json_flag(params, "all") ? ALL : CURRENT;
    if (!sql[form]) {
        g_autofree char *rest = g_strdup_printf(
            " FROM agents WHERE serial > ?1 AND %s AND ?5 > 0 ORDER BY serial", conditions[form]);
        sql[form] = record_select_view(brief, rest);
    }
    return store_query(sql[form], "issid", json_int(params, "after"), group, state, now_ms() - DAY,
                       RECENT_AGENTS);
}

static void reply_list(void *data)
{
    struct call *call = data;
    json_object *params = call_params(call);
    g_autoptr(GString) reply = g_string_sized_new(16384);
    g_string_printf(reply, "{\"seq\":%" PRId64 ",\"agents\":[", events_last_seq());
    bool brief = json_flag(params, "brief"), full = false;
    int64_t last = 0;
    store_rows *rows = select_agents(params);
    while (store_next(rows) && !(full = reply->len > LIMIT_PAGE / 2)) {
        if (last)
            g_string_append_c(reply, ',');
        last = store_int(rows, 0);
        record_append_row(reply, rows, brief);
    }
    g_clear_pointer(&rows, store_finish);
    if (full)
        g_string_append_printf(reply, "],\"next\":%" PRId64 "}", last);
    else
        g_string_append(reply, "],\"next\":null}");
    call_reply_text(call, reply->str);
}

static void list(struct call *call, json_object *params)
{
    if (json_flag(params, "settled"))
        waiters_await_trees(workspace_is_surveying, reply_list, call);
    else
        reply_list(call);
}

static bool check_log(struct waiter *waiter)
{
    const struct record *rec = &waiter->agent->rec;
    bool ended = rec->phase == PHASE_IDLE && !rec->closing;
    g_autofree char *path = agent_file(waiter->agent, LOG_FILE);
    g_autoptr(GError) error = NULL;
    g_auto(tail_page_t) page = {0};
    if (!tail_read_file(path, json_int(waiter->params, "from"), -1, json_int(waiter->params, "limit"), ended,
                        &page, &error)) {
        call_fail(waiter->data, error);
        return true;
    }
    if (!page.text->len && !ended && json_flag(waiter->params, "wait"))
        return false;
    json_object *result = json_object_new_object();
    json_set_str(result, "text", page.text->str);
    json_set_int(result, "cursor", page.cursor);
    json_set_int(result, "dropped_bytes", page.dropped);
    json_set_bool(result, "more", page.more);
    json_set_bool(result, "ended", ended);
    call_reply(waiter->data, result);
    return true;
}

static void logs(struct call *call, json_object *params)
{
    g_autoptr(agent_t) agent = refs_agent_of(call, params);
    if (!agent)
        return;
    g_autofree char *path = agent_file(agent, LOG_FILE);
    if (json_get(params, "tail"))
        json_set_int(params, "from",
                     MAX(json_int(params, "from"), tail_file_last_lines(path, json_int(params, "tail"))));
    struct waiter *waiter = waiters_add(&(struct waiter){agent, check_log, call, params, true});
    if (waiter)
        call_on_cancel(call, waiters_cancel, waiter);
}

static void reply_screen(struct call *call, const char *screen)
{
    g_autofree char *text = g_strchomp(text_plain(screen, -1));
    g_autofree char *rows = g_strconcat(text, *text ? "\n" : "", NULL);
    json_object *result = json_object_new_object();
    json_set_str(result, "text", rows);
    call_reply(call, result);
}

struct peeking {
    struct call *call;
    struct agent *agent;
};

static void on_peek(const struct sight *sight, void *data)
{
    g_autofree struct peeking *peeking = data;
    g_autoptr(agent_t) agent = peeking->agent;
    g_autoptr(GError) error = NULL;
    if (!sight->screen) {
        fail(&error, ERR_FAILED, "cannot read the screen: %s", sight->error ? sight->error : "it has closed");
        call_fail(peeking->call, error);
        return;
    }
    /* A client may answer a dialog as soon as it has seen it, so the agent must know of it by then. */
    requests_note_screen(agent, sight->screen);
    agent_step(agent);
    reply_screen(peeking->call, sight->screen->text);
}

static void peek(struct call *call, json_object *params)
{
    g_autoptr(agent_t) agent = refs_agent_of(call, params);
    if (!agent)
        return;
    if (agent->rec.pane) {
        pane_look(agent_pane(agent), on_peek,
                  g_memdup2(&(struct peeking){call, agent_ref(agent)}, sizeof(struct peeking)));
        return;
    }
    g_autofree char *output = transcript_output_file(agent), *saved = agent_file(agent, SCREEN_FILE);
    g_autofree char *last = transcript_end(output ? output : saved, 0, output ? 4096 : LIMIT_PAGE);
    reply_screen(call, last ? last : "");
}

static bool check_window(struct waiter *waiter)
{
    struct agent *agent = waiter->agent;
    if (!agent->rec.pane && agent->rec.state == STATE_STARTING && !agent_is_headless(agent))
        return false;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) argv = agent->rec.pane ? pane_attach_command(agent_pane(agent), &error) : NULL;
    if (argv) {
        json_object *result = json_object_new_object();
        json_set(result, "argv", json_from_strv((const char *const *)argv));
        call_reply(waiter->data, result);
        return true;
    }
    if (!error)
        fail(&error, ERR_REFUSED, "%.8s has no window: %s", agent->rec.id,
             agent_is_headless(agent)           ? "it runs with --backend spawn (see: subagentctl logs)"
             : agent->rec.state == STATE_QUEUED ? "it is queued"
                                                : "its program is closed (see: subagentctl resume, logs)");
    call_fail(waiter->data, error);
    return true;
}

static void attach(struct call *call, json_object *params)
{
    g_autoptr(agent_t) agent = refs_agent_of(call, params);
    struct waiter *waiter = agent ? waiters_add(&(struct waiter){agent, check_window, call}) : NULL;
    if (waiter)
        call_on_cancel(call, waiters_cancel, waiter);
}

static const struct field list_params[] = {
    {"all", FIELD_BOOL, "Every agent, and not only those that are open, recent or have unmerged changes"},
    {"state", FIELD_STRING, "Every agent in this state", 0, state_names},
    {"group", FIELD_STRING, "Every agent in this group"},
    {"after", FIELD_INT, "The `next` of the page before"},
    {"brief", FIELD_BOOL, "Only the members that a table needs, and none that is null or 0"},
    {"settled", FIELD_BOOL, "Wait, two seconds at most, for `changes` that are being counted"},
    {0},
};

static const struct field list_result[] = {
    {"seq", FIELD_INT, "The last event that this page reflects", FIELD_REQUIRED},
    {"agents", FIELD_ARRAY, "Oldest first. With `brief`, most members are left out",
     FIELD_REQUIRED | FIELD_ABRIDGED, NULL, record_fields},
    {"next", FIELD_INT, "Where the next page starts", FIELD_NULLABLE},
    {0},
};

static const struct field logs_params[] = {
    REF_FIELD,
    {"from", FIELD_INT, "A cursor from an earlier reply"},
    {"tail", FIELD_INT, "Start at the last so many lines"},
    LIMIT_FIELD,
    RAW_FIELD,
    {"wait", FIELD_BOOL, "Hold the reply until there is text, or no prompt is in progress"},
    {0},
};

static const struct field logs_result[] = {
    {"text", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"cursor", FIELD_INT, NULL, FIELD_REQUIRED},
    {"dropped_bytes", FIELD_INT, "What lay before the rolling tail", FIELD_REQUIRED},
    {"more", FIELD_BOOL, "Another page can be read now", FIELD_REQUIRED},
    {"ended", FIELD_BOOL, "No prompt is in progress", FIELD_REQUIRED},
    RAW_BYTES_FIELD,
    {0},
};

static const struct field peek_result[] = {{"text", FIELD_STRING, NULL, FIELD_REQUIRED}, {0}};
static const struct field attach_result[] = {{"argv", FIELD_STRINGS, NULL, FIELD_REQUIRED}, {0}};

const struct method inspect_methods[] = {
    {"agent.status", "Shows one agent", status, ref_fields, record_fields},
    {"agent.list", "Lists agents, a page at a time", list, list_params, list_result},
    {"agent.logs", "Reads an agent's conversation, or its program's output", logs, logs_params, logs_result},
    {"agent.peek", "Shows an agent's screen, or the last one of a closed agent", peek, ref_fields,
     peek_result},
    {"agent.attach", "Returns the command that shows its window on a terminal", attach, ref_fields,
     attach_result},
    {0},
};
