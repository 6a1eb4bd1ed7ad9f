#include "ctl/cli/waiting.h"

#include "ctl/cli/access.h"
#include "ctl/cli/outcome.h"
#include "ctl/cli/progress.h"
#include "ctl/cli/watching.h"
#include "ctl/client/request.h"
#include "ctl/render/format.h"

#include <unistd.h>

static bool is_over(const struct waiter *waiter)
{
    return waiter->ended == waiter->count || (waiter->how->any && waiter->ended);
}

static bool send_wait(struct waiter *waiter, struct awaited *one, GError **error)
{
    g_autofree char *method = request_method(one->target, "wait");
    json_object *params = request_about(json_str(one->target, "id"));
    if (json_is(one->target, "kind", "agent")) {
        json_set(params, "prompt", json_object_get(json_get(one->target, "prompt")));
        json_set_bool(params, "through_blocked", waiter->how->through_blocked);
        /* The rest of a long answer comes more quickly from agent.result. */
        json_set_int(params, "limit", 16384);
        json_set(params, "not_request", json_object_get(request_id(one->blocked)));
    } else {
        access_add(params);
    }
    one->call = client_send(waiter->client, method, params, error);
    return one->call != 0;
}

/* Makes the requests that a connection needs. */
static bool arm(struct waiter *waiter, GError **error)
{
    if (waiter->live && !watching_arm(waiter, error))
        return false;
    for (struct awaited *one = waiter->all; one->target; one++) {
        if (is_pending(one) && !send_wait(waiter, one, error))
            return false;
        if (one->blocked)
            watching_recheck_question(waiter, one);
    }
    return true;
}

static bool on_reply(struct waiter *waiter, struct awaited *one, json_object *reply, GError **error)
{
    watching_drop_question(waiter, one, "It no longer needs an answer.");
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
        watching_on_event(waiter, json_get(message, "params"));
        return true;
    }
    int64_t call = json_int(message, "id");
    for (struct awaited *one = waiter->all; one->target; one++)
        if (one->call == call && is_pending(one))
            return on_reply(waiter, one, message, error);
    return true;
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
            watching_present(waiter);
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
            watching_on_typed(waiter);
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
    watching_end(waiter);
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
