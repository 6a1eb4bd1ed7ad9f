#include "daemon/agent/requests.h"

#include "common/duration.h"
#include "common/file.h"
#include "common/journal.h"
#include "common/text.h"
#include "daemon/agent/ending.h"
#include "daemon/agent/transcript.h"

#include <string.h>

enum {
    TEXT_BYTES = 16384,
    MAX_REQUESTS = 64,
    WATCHER_POLL_MS = 500,
    REDRAW_MS = 750
};

static json_object *first(const struct agent *agent)
{
    return json_at(agent->rec.requests, 0);
}

static void set_text(json_object *request, const char *text)
{
    size_t length = strnlen(text, TEXT_BYTES);
    g_autofree char *plain = text_plain(text, (gssize)length);
    g_autofree char *shown =
        g_strconcat(g_strstrip(plain), text[length] ? "… (attach to see the rest)" : "", NULL);
    json_set_str(request, "text", shown);
}

static json_object *append(struct agent *agent, const char *id, const char *kind, const char *text)
{
    g_autofree char *made = id ? NULL : g_strdup_printf("%08x", g_random_int());
    json_object *request = json_object_new_object();
    json_set_str(request, "id", id ? id : made);
    json_set_str(request, "kind",
                 kind && g_strv_contains(request_fields[1].choices, kind) ? kind : "question");
    set_text(request, text ? text : "");
    if (!agent->rec.requests)
        agent->rec.requests = json_object_new_array();
    json_object_array_add(agent->rec.requests, request);
    return request;
}

static bool write_reply(struct agent *agent, json_object *request, const char *reply, GError **error)
{
    g_autofree char *path = g_strconcat(agent->dir, "/" JOURNAL_REPLY_PREFIX, json_str(request, "id"), NULL);
    if (!file_write(path, reply, -1, error))
        return false;
    json_set_bool(request, "reply", false);
    json_set_bool(request, "hidden", false);
    return true;
}

static void drop(struct agent *agent, size_t index)
{
    json_object *request = json_at(agent->rec.requests, index);
    if (json_flag(request, "reply") && agent->rec.stage == STAGE_RUNNING)
        write_reply(agent, request, "", NULL);
    json_object_array_del_idx(agent->rec.requests, index, 1);
}

static void drop_where(struct agent *agent, const char *flag, bool value)
{
    for (size_t i = json_count(agent->rec.requests); i-- > 0;)
        if (json_flag(json_at(agent->rec.requests, i), flag) == value)
            drop(agent, i);
}

void requests_withdraw(struct agent *agent, const char *id)
{
    for (size_t i = json_count(agent->rec.requests); i-- > 0;)
        if (!id || json_is(json_at(agent->rec.requests, i), "id", id))
            drop(agent, i);
}

void requests_withdraw_seen(struct agent *agent)
{
    drop_where(agent, "seen", true);
}

void requests_withdraw_unawaited(struct agent *agent)
{
    drop_where(agent, "reply", false);
}

void requests_add(struct agent *agent, const struct report *report)
{
    bool awaited = report->id && g_regex_match_simple("^[0-9A-Za-z_-]{1,64}\\z", report->id, G_REGEX_RAW, 0);
    /* A screen shows one dialog at a time, so only requests that are awaited can queue up. */
    requests_withdraw_unawaited(agent);
    if (json_count(agent->rec.requests) == MAX_REQUESTS)
        drop(agent, 0);
    json_object *request = append(agent, awaited ? report->id : NULL, report->name, report->text);
    json_set(request, "detail", json_object_get(report->detail));
    json_set_bool(request, "reply", awaited);
    json_set_bool(request, "hidden", awaited && report->hidden);
    transcript_add(agent, json_str(request, "kind"), json_str(request, "text"));
}

void requests_add_seen(struct agent *agent, const char *kind, const char *screen)
{
    if (!agent_due(agent, agent->launch.calm_until))
        return;
    g_autofree char *text = screen_compact(screen);
    if (json_flag(first(agent), "seen")) {
        json_set_str(first(agent), "kind", kind);
        set_text(first(agent), text);
    } else if (!first(agent)) {
        json_set_bool(append(agent, NULL, kind, text), "seen", true);
    }
}

bool requests_only_seen(const struct agent *agent)
{
    return !first(agent) || json_flag(first(agent), "seen");
}

json_object *requests_view(const struct agent *agent)
{
    json_object *view = json_object_new_object();
    for (const struct field *field = request_fields; field->name; field++)
        json_set_str(view, field->name, json_str(first(agent), field->name));
    return view;
}

static bool default_answer(struct agent *agent, struct answer *answer, GError **error)
{
    static const char *const verdicts[] = {
        [ANSWER_ALLOW] = "allow", [ANSWER_DENY] = "deny", [ANSWER_TEXT] = "text"};
    if (json_flag(answer->request, "reply")) {
        g_autoptr(json_object) reply = json_object_new_object();
        json_set_str(reply, "verdict", verdicts[answer->verdict]);
        json_set_str(reply, "text", answer->text);
        answer->reply = g_strdup(json_text(reply));
    } else if (agent->harness->manifest) {
        g_autofree char *plain = text_plain(answer->text ? answer->text : verdicts[answer->verdict], -1);
        strokes_add(answer->strokes, STROKE_PASTE, plain);
        strokes_add(answer->strokes, STROKE_KEY, "Enter");
    } else {
        return fail(error, ERR_REFUSED, "this dialog takes keys: use answer --keys, or attach");
    }
    return true;
}

static bool compose_answer(struct agent *agent, struct answer *answer, const char *text, GError **error)
{
    if (json_flag(answer->request, "seen"))
        return fail(error, ERR_REFUSED, "%.8s shows a dialog, which takes keys: use answer --keys, or attach",
                    agent->rec.id);
    answer->verdict = g_ascii_strcasecmp(text, "allow") == 0  ? ANSWER_ALLOW
                      : g_ascii_strcasecmp(text, "deny") == 0 ? ANSWER_DENY
                                                              : ANSWER_TEXT;
    answer->text = answer->verdict == ANSWER_TEXT ? text : NULL;
    return agent->harness->answer ? agent->harness->answer(agent_session(agent), answer, error)
                                  : default_answer(agent, answer, error);
}

/* Leaves in `strokes` what is to be typed once that is committed. */
static bool take_answer(struct agent *agent, const char *id, const char *text, const char *const *keys,
                        GArray *strokes, GError **error)
{
    json_object *request = first(agent);
    if (!request)
        return fail(error, ERR_REFUSED, "%.8s is not asking anything: it is %s", agent->rec.id,
                    state_names[agent->rec.state]);
    if (id && !json_is(request, "id", id))
        return fail(error, ERR_REFUSED, "request %s is no longer pending; %.8s now asks %s", id,
                    agent->rec.id, json_str(request, "id"));
    if (keys && json_flag(request, "hidden"))
        return fail(error, ERR_REFUSED, "this request is not on the screen: answer it with allow or deny");

    struct answer answer = {.request = request, .strokes = strokes};
    if (keys)
        strokes_add_keys(strokes, keys);
    else if (!compose_answer(agent, &answer, text, error))
        return false;
    g_autofree char *reply = answer.reply;
    if (strokes->len && !agent->rec.pane)
        return fail(error, ERR_REFUSED, "%.8s has no window to send keys to", agent->rec.id);
    if (reply && !write_reply(agent, request, reply, error))
        return false;
    transcript_add(agent, "answer", text);

    /* Keys may only have moved within the dialog, so one that was reported stays until the program says
     * otherwise. */
    if (!keys || json_flag(request, "seen") || agent->harness->manifest)
        drop(agent, 0);
    agent->launch.calm_until = now_ms() + REDRAW_MS;
    return true;
}

static bool commit_and_type(struct agent *agent, GArray *strokes, GError **error)
{
    if (!agent_commit(agent, error))
        return false;
    if (strokes->len)
        pane_send(agent_pane(agent), strokes, NULL, NULL, NULL);
    return true;
}

bool requests_answer(struct agent *agent, const char *id, const char *text, const char *const *keys,
                     GError **error)
{
    g_autoptr(GArray) strokes = strokes_new();
    return take_answer(agent, id, text, keys, strokes, error) && commit_and_type(agent, strokes, error);
}

static bool apply_policy(struct agent *agent)
{
    struct record *rec = &agent->rec;
    if (json_is(rec->spec, "on_blocked", "fail") && first(agent) && !rec->ending) {
        g_autofree char *text = g_strdup(json_str(first(agent), "text"));
        ending_request(agent, STATE_FAILED, "blocked", text);
    }
    g_autoptr(GArray) strokes = strokes_new();
    while (json_is(rec->spec, "on_blocked", "deny") &&
           (json_is(first(agent), "kind", "permission") || json_is(first(agent), "kind", "question")))
        if (!take_answer(agent, NULL, "deny", NULL, strokes, NULL))
            break;
    return !strokes->len || !rec->pane || commit_and_type(agent, strokes, NULL);
}

void requests_note_screen(struct agent *agent, const struct screen *screen)
{
    if (json_flag(first(agent), "released") && agent->harness->read_screen &&
        agent->harness->read_screen(screen) == SCREEN_DIALOG)
        json_set_bool(first(agent), "shown", true);
}

/* No hook tells of a person's approval until the tool has ended, but the dialog goes at once. */
static void follow_released(struct agent *agent)
{
    bool shown = json_flag(first(agent), "shown");
    const struct sight *sight = agent_look(agent, shown ? WATCHER_POLL_MS : WATCHER_POLL_MS / 10);
    if (!sight || !sight->screen)
        return;
    enum screen_kind kind = agent->harness->read_screen(sight->screen);
    if (!shown)
        requests_note_screen(agent, sight->screen);
    else if (kind == SCREEN_BUSY || kind == SCREEN_DRAFT)
        drop(agent, 0);
}

static void show_screen(struct agent *agent)
{
    int64_t latest = MAX(agent->rec.progress_at, agent->launch.calm_until - REDRAW_MS);
    const struct sight *sight = agent_look(agent, CLAMP((now_ms() - latest) / 8, 15, SECOND));
    if (sight && sight->screen)
        agent->harness->on_screen(agent_session(agent), sight->screen);
}

bool requests_step(struct agent *agent)
{
    if (agent->rec.stage != STAGE_RUNNING)
        return true;
    if (agent->rec.phase == PHASE_WORKING && agent->harness->on_screen)
        show_screen(agent);
    if (agent->rec.phase >= PHASE_PENDING && !apply_policy(agent))
        return false;
    if (json_flag(first(agent), "hidden")) {
        const struct sight *sight = agent_look(agent, WATCHER_POLL_MS);
        if (sight && sight->screen && sight->screen->watched && write_reply(agent, first(agent), "", NULL))
            json_set_bool(first(agent), "released", true);
    } else if (json_flag(first(agent), "released") && agent->harness->read_screen) {
        follow_released(agent);
    }
    return true;
}
