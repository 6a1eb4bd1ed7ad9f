#include "ctl/cli/waiting.h"

#include "ctl/cli/access.h"
#include "ctl/cli/outcome.h"
#include "ctl/cli/progress.h"
#include "ctl/cli/question.h"
#include "ctl/client/request.h"
#include "ctl/render/format.h"

#include <unistd.h>

struct awaited {
    json_object *target;
    int64_t call;         /* its open KIND.wait */
    json_object *blocked; /* an outcome whose request is to be put to the user */
    json_object *outcome;
    int refusal; /* the exit status of an error that came in place of an outcome */
};

struct waiter {
    struct client *client;
    const struct waiting *how;
    struct awaited *all; /* ends with `{0}` */
    size_t count, ended;
    int64_t began;
    bool live, asks;
    struct awaited *asked;
    struct awaited *shown; /* on the progress line, with this status: */
    json_object *status;
};

static bool is_pending(const struct awaited *one)
{
    return !one->outcome && !one->refusal;
}

static bool is_over(const struct waiter *waiter)
{
    return waiter->ended == waiter->count || (waiter->how->any && waiter->ended);
}

static json_object *request_id(json_object *outcome)
{
    return json_get(json_get(outcome, "request"), "id");
}

static bool send_wait(struct waiter *waiter, struct awaited *one, GError **error)
{
    g_autofree char *method = request_method(one->target, "wait");
    json_object *params = request_about(json_str(one->target, "id"));
    if (json_is(one->target, "kind", "agent")) {
        json_set(params, "prompt", json_object_get(json_get(one->target, "prompt")));
        json_set_bool(params, "through_blocked", waiter->how->through_blocked);
        json_set(params, "not_request", json_object_get(request_id(one->blocked)));
    } else {
        access_add(params);
    }
    one->call = client_send(waiter->client, method, params, error);
    return one->call != 0;
}

static json_object *fetch_status(struct waiter *waiter, const struct awaited *one)
{
    /* A job has no progress to show, and its host may be slow to say so. */
    if (json_is(one->target, "kind", "job"))
        return json_load("{\"state\": \"running\"}");
    return client_call(waiter->client, "agent.status", request_about(json_str(one->target, "id")), NULL);
}

static void show(struct waiter *waiter, struct awaited *one, json_object *status)
{
    json_object_put(waiter->status);
    waiter->shown = one;
    waiter->status = status;
}

static void drop_question(struct waiter *waiter, struct awaited *one, const char *why)
{
    if (waiter->asked == one) {
        if (why)
            question_withdraw(why);
        waiter->asked = NULL;
    }
    g_clear_pointer(&one->blocked, json_object_put);
}

/* Events can be older than the outcome that brought a question, so only a fresh status withdraws it. */
static void recheck_question(struct waiter *waiter, struct awaited *one)
{
    g_autoptr(json_object) status = fetch_status(waiter, one);
    if (status && !json_object_equal(request_id(status), request_id(one->blocked)))
        drop_question(waiter, one, "It was answered elsewhere.");
}

/* Makes the requests that a connection needs. */
static bool arm(struct waiter *waiter, GError **error)
{
    if (waiter->live) {
        json_object *params = json_object_new_object();
        json_set_str(params, "id", waiter->count == 1 ? json_str(waiter->all->target, "id") : NULL);
        if (!client_send(waiter->client, "events.subscribe", params, error))
            return false;
        show(waiter, NULL, NULL);
    }
    for (struct awaited *one = waiter->all; one->target; one++) {
        if (is_pending(one) && !send_wait(waiter, one, error))
            return false;
        if (one->blocked)
            recheck_question(waiter, one);
    }
    return true;
}

static void on_event(struct waiter *waiter, json_object *event)
{
    for (struct awaited *one = waiter->all; one->target; one++) {
        if (!is_pending(one) || !json_is(event, "id", json_str(one->target, "id")))
            continue;
        json_object *status = json_get(event, json_str(one->target, "kind"));
        show(waiter, one, json_object_get(status));
        if (one->blocked && !json_object_equal(request_id(status), request_id(one->blocked)))
            recheck_question(waiter, one);
    }
}

static bool on_reply(struct waiter *waiter, struct awaited *one, json_object *reply, GError **error)
{
    drop_question(waiter, one, "It no longer needs an answer.");
    g_autoptr(GError) cause = NULL;
    json_object *outcome = client_result(reply, &cause);
    if (waiter->asks && json_is(outcome, "state", "blocked") && request_id(outcome)) {
        one->blocked = json_object_get(outcome);
        return send_wait(waiter, one, error);
    }
    one->outcome = json_object_get(outcome);
    waiter->ended++;
    if (cause) {
        progress_clear();
        out_complain("%s", cause->message);
        one->refusal = error_exit_status(cause);
    }
    return true;
}

static bool on_message(struct waiter *waiter, json_object *message, GError **error)
{
    if (json_is(message, "method", "event")) {
        on_event(waiter, json_get(message, "params"));
        return true;
    }
    int64_t call = json_int(message, "id");
    for (struct awaited *one = waiter->all; one->target; one++)
        if (one->call == call && is_pending(one))
            return on_reply(waiter, one, message, error);
    return true;
}

static void leave_blocked(struct waiter *waiter, struct awaited *one)
{
    one->outcome = json_object_get(one->blocked);
    waiter->ended++;
}

static void on_typed(struct waiter *waiter)
{
    struct awaited *one = waiter->asked;
    enum question_result result = question_read(waiter->client, one->blocked);
    if (result == QUESTION_LEFT)
        leave_blocked(waiter, one);
    if (result == QUESTION_ATTACHED) {
        waiter->asked = NULL;
        recheck_question(waiter, one);
    } else if (result != QUESTION_OPEN) {
        drop_question(waiter, one, NULL);
    }
}

/* Puts the next question, if there is one, and otherwise draws the progress line. */
static void present(struct waiter *waiter)
{
    for (struct awaited *one = waiter->all; one->target; one++) {
        if (one->blocked && !waiter->asked && progress_is_watched()) {
            progress_clear();
            question_ask(one->blocked);
            waiter->asked = one;
        }
    }
    int64_t elapsed = client_clock() - waiter->began;
    if (waiter->asked || elapsed < PROGRESS_TICK)
        return;
    for (struct awaited *one = waiter->all; one->target; one++)
        if (is_pending(one) && !(waiter->shown && is_pending(waiter->shown)))
            show(waiter, one, fetch_status(waiter, one));
    g_autofree char *lead = waiter->count > 1
                                ? g_strdup_printf("%zu of %zu ended", waiter->ended, waiter->count)
                                : g_strdup(json_str(waiter->all->target, "ref"));
    progress_draw(lead, waiter->status, elapsed);
}

/* Takes in what had already ended: the daemon answers those waits before it answers a later request. */
static bool settle(struct waiter *waiter, GError **error)
{
    g_autoptr(json_object) pong = client_call(waiter->client, "daemon.ping", NULL, error);
    /* A host answers in order too. Only a deadline bounds how long it may take. */
    for (struct awaited *one = waiter->all; pong && waiter->how->deadline && !is_over(waiter) && one->target;
         one++)
        if (is_pending(one) && json_is(one->target, "kind", "job"))
            json_object_put(
                client_call(waiter->client, "job.status", request_about(json_str(one->target, "id")), NULL));
    while (pong && waiter->client->held.length) {
        g_autoptr(json_object) message = NULL;
        if (!client_next(waiter->client, 0, NULL, &message, error) || !on_message(waiter, message, error))
            return false;
    }
    return pong != NULL;
}

static bool is_late(const struct waiter *waiter)
{
    return waiter->how->deadline && client_clock() >= waiter->how->deadline;
}

/* Returns when the wait is over or late, or the connection fails. */
static bool follow(struct waiter *waiter, GError **error)
{
    for (int64_t tick = 0; !is_over(waiter) && !is_late(waiter);) {
        if (waiter->live && client_clock() >= tick) {
            present(waiter);
            tick = client_clock() + PROGRESS_TICK;
        }
        int64_t until = waiter->how->deadline;
        if (waiter->live && !waiter->asked && (!until || tick < until))
            until = tick;
        struct pollfd keyboard = {waiter->asked ? STDIN_FILENO : -1, POLLIN};
        g_autoptr(json_object) message = NULL;
        if (!client_next(waiter->client, until, &keyboard, &message, error))
            return false;
        if (message && !on_message(waiter, message, error))
            return false;
        if (waiter->asked && keyboard.revents && !message)
            on_typed(waiter);
    }
    return waiter->ended == waiter->count || settle(waiter, error);
}

static bool wait_through_restarts(struct waiter *waiter, GError **error)
{
    bool ok;
    do
        ok = arm(waiter, error) && follow(waiter, error);
    while (!ok && client_recover(waiter->client, error));
    waiter->client->deadline = 0;
    progress_clear();
    for (struct awaited *one = waiter->all; one->target; one++)
        if (one->blocked && is_pending(one))
            leave_blocked(waiter, one);
    if (waiter->asked)
        question_withdraw("It still needs an answer.");
    if (!ok && is_late(waiter))
        g_clear_error(error);
    return ok || is_late(waiter);
}

static int print_list(struct waiter *waiter, const struct args *args, GError **error)
{
    g_autoptr(json_object) outcomes = json_object_new_array();
    int status = 0;
    for (struct awaited *one = waiter->all; one->target; one++) {
        status = state_worse_status(status, one->outcome ? outcome_status(one->outcome) : one->refusal);
        if (one->outcome && args->json) {
            if (!outcome_complete(waiter->client, one->outcome, error))
                return 1;
            json_object_array_add(outcomes, json_object_get(one->outcome));
        } else if (one->outcome) {
            const char *state = json_str(one->outcome, "state");
            g_autoptr(GString) line = g_string_new(json_str(one->target, "ref"));
            out_styled(g_string_append_c(line, ' '), stdout,
                       format_job_style(state, json_int(one->outcome, "exit_code")), state);
            puts(line->str);
        }
    }
    if (args->json)
        out_json(outcomes);
    for (struct awaited *one = waiter->all; one->target; one++)
        if (one->outcome)
            outcome_explain(one->outcome);
    return status;
}

static int report(struct waiter *waiter, const struct args *args, GError **error)
{
    int status;
    if (waiter->how->as_list)
        status = print_list(waiter, args, error);
    else if (waiter->all->outcome)
        status = outcome_print(args, waiter->client, waiter->all->outcome, error);
    else
        status = waiter->all->refusal;
    if (is_over(waiter))
        return status;
    g_autoptr(GString) refs = g_string_new(NULL);
    for (struct awaited *one = waiter->all; one->target; one++)
        if (is_pending(one))
            g_string_append_printf(refs, " %s", json_str(one->target, "ref"));
    out_complain("the wait timed out; still running:%s", refs->str);
    return EXIT_PENDING;
}

int waiting_run(const struct args *args, struct client *client, json_object *targets,
                const struct waiting *how, GError **error)
{
    g_autofree struct awaited *all = g_new0(struct awaited, json_count(targets) + 1);
    struct waiter waiter = {client, how, all, json_count(targets), .began = client_clock()};

    waiter.live = progress_is_watched();
    waiter.asks = waiter.live && isatty(STDIN_FILENO) && !args->json;
    JSON_EACH (target, targets)
        all[target_at].target = target;

    struct word id = format_id(json_str(json_at(targets, 0), "id"));
    g_autofree char *farewell =
        waiter.count == 1 ? g_strdup_printf("%s keeps running (see: subagentctl wait %s)", id.text, id.text)
                          : g_strdup("They keep running (see: subagentctl list)");
    progress_on_interrupt(farewell);

    int status = wait_through_restarts(&waiter, error) ? report(&waiter, args, error) : 1;
    for (struct awaited *one = all; one->target; one++) {
        json_object_put(one->blocked);
        json_object_put(one->outcome);
    }
    json_object_put(waiter.status);
    return status;
}

int waiting_for_started(const struct args *args, struct client *client, const char *kind,
                        json_object *started, GError **error)
{
    g_autoptr(json_object) targets = json_object_new_array();
    json_set_str(started, "kind", kind);
    json_set_str(started, "ref", format_id(json_str(started, "id")).text);
    json_object_array_add(targets, json_object_get(started));
    return waiting_run(args, client, targets, &(struct waiting){0}, error);
}
