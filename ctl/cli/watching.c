#include "ctl/cli/watching.h"

#include "ctl/cli/progress.h"
#include "ctl/cli/question.h"
#include "ctl/client/request.h"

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

void watching_drop_question(struct waiter *waiter, struct awaited *one, const char *why)
{
    if (waiter->asked == one) {
        if (why)
            question_withdraw(why);
        waiter->asked = NULL;
    }
    g_clear_pointer(&one->blocked, json_object_put);
}

/* Events can be older than the outcome that brought a question, so only a fresh status withdraws it. */
void watching_recheck_question(struct waiter *waiter, struct awaited *one)
{
    g_autoptr(json_object) status = fetch_status(waiter, one);
    if (status && !json_object_equal(request_id(status), request_id(one->blocked)))
        watching_drop_question(waiter, one, "It was answered elsewhere.");
}

bool watching_arm(struct waiter *waiter, GError **error)
{
    json_object *params = json_object_new_object();
    json_set_str(params, "id", waiter->count == 1 ? json_str(waiter->all->target, "id") : NULL);
    if (!client_send(waiter->client, "events.subscribe", params, error))
        return false;
    show(waiter, NULL, NULL);
    return true;
}

void watching_on_event(struct waiter *waiter, json_object *event)
{
    for (struct awaited *one = waiter->all; one->target; one++) {
        if (!is_pending(one) || !json_is(event, "id", json_str(one->target, "id")))
            continue;
        json_object *status = json_get(event, json_str(one->target, "kind"));
        show(waiter, one, json_object_get(status));
        if (one->blocked && !json_object_equal(request_id(status), request_id(one->blocked)))
            watching_recheck_question(waiter, one);
    }
}

static void leave_blocked(struct waiter *waiter, struct awaited *one)
{
    one->outcome = json_object_get(one->blocked);
    waiter->ended++;
}

void watching_on_typed(struct waiter *waiter)
{
    struct awaited *one = waiter->asked;
    enum question_result result = question_read(waiter->client, one->blocked);
    if (result == QUESTION_LEFT)
        leave_blocked(waiter, one);
    if (result == QUESTION_ATTACHED) {
        waiter->asked = NULL;
        watching_recheck_question(waiter, one);
    } else if (result != QUESTION_OPEN) {
        watching_drop_question(waiter, one, NULL);
    }
}

void watching_present(struct waiter *waiter)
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

void watching_end(struct waiter *waiter)
{
    progress_clear();
    for (struct awaited *one = waiter->all; one->target; one++)
        if (one->blocked && is_pending(one))
            leave_blocked(waiter, one);
    if (waiter->asked)
        question_withdraw("It still needs an answer.");
}
