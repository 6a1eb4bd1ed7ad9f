#include "ctl/top/link.h"

#include "common/duration.h"
#include "ctl/top/top.h"

#define PATIENCE (10 * SECOND)
/* A hundred thousand records take seconds to read, and more on a busy machine. */
#define PATIENCE_FOR_ALL MINUTE
#define FIRST_RETRY 50
#define SLOWEST_RETRY (2 * SECOND)
/* A flood of events must leave time for keys and drawing. */
#define SLICE 50

struct request {
    int64_t id;
    json_object *params;
    link_reply_fn *on_reply;
};

static void finish(struct top *top, struct request *request, json_object *result, const GError *error)
{
    top->link.requests = g_slist_remove(top->link.requests, request);
    request->on_reply(top, request->params, result, error);
    json_object_put(request->params);
    g_free(request);
}

void link_close(struct top *top)
{
    struct link *link = &top->link;
    client_close(&link->client);
    link->client.lost = false;
    link->retry_pause = CLAMP(link->retry_pause * 2, FIRST_RETRY, SLOWEST_RETRY);
    link->retry_at = client_clock() + link->retry_pause;
    g_autoptr(GError) error = NULL;
    fail(&error, ERR_UNREACHABLE, "the daemon went away before it answered; check whether that took effect");
    while (link->requests)
        finish(top, link->requests->data, NULL, error);
}

static json_object *list(struct top *top, const char *noun, json_object *params, int64_t *seq, GError **error)
{
    g_autofree char *text = client_list(&top->link.client, noun, params, seq, error);
    return json_load(text);
}

static bool load(struct top *top, GError **error)
{
    struct client *client = &top->link.client;
    int64_t seq = 0;
    json_object *params = json_object_new_object();
    json_set_bool(params, "all", top->link.all);
    g_autoptr(json_object) agents = list(top, "agent", params, &seq, error);
    if (!agents)
        return false;
    params = json_object_new_object();
    json_set_bool(params, "cached", true);
    json_set_bool(params, "recent", !top->link.all);
    g_autoptr(json_object) jobs = list(top, "job", params, NULL, error);
    g_autoptr(json_object) found = jobs ? client_call(client, "harness.list", NULL, error) : NULL;
    if (!found)
        return false;
    json_object_put(top->harnesses);
    top->harnesses = json_object_get(json_get(found, "harnesses"));
    model_replace(&top->model, agents, jobs);
    params = json_object_new_object();
    json_set_int(params, "since", seq);
    g_autoptr(json_object) subscribed = client_call(client, "events.subscribe", params, error);
    return subscribed != NULL;
}

static bool connect_and_load(struct top *top, bool start, GError **error)
{
    struct client *client = &top->link.client;
    client->never_start = !start;
    bool loaded = client_connect(client, error);
    client->never_start = true;
    client->deadline = client_clock() + (top->link.all ? PATIENCE_FOR_ALL : PATIENCE);
    loaded = loaded && load(top, error);
    client->deadline = 0;
    if (loaded)
        top->link.retry_pause = 0;
    else
        link_close(top);
    return loaded;
}

bool link_open(struct top *top, GError **error)
{
    return top->link.client.connected || connect_and_load(top, true, error);
}

static void on_event(struct top *top, json_object *event)
{
    if (json_is(event, "type", "events.gap"))
        link_close(top);
    else
        model_apply(&top->model, event);
}

static void on_message(struct top *top, json_object *message)
{
    if (json_is(message, "method", "event"))
        on_event(top, json_get(message, "params"));
    for (GSList *at = top->link.requests; at; at = at->next) {
        struct request *request = at->data;
        if (request->id == json_int(message, "id")) {
            g_autoptr(GError) error = NULL;
            json_object *result = client_result(message, &error);
            finish(top, request, result, error);
            return;
        }
    }
}

int64_t link_step(struct top *top)
{
    struct link *link = &top->link;
    if (!link->client.connected && client_clock() >= link->retry_at)
        connect_and_load(top, false, NULL);
    for (int64_t start = client_clock(); link->client.connected;) {
        g_autoptr(json_object) message = NULL;
        if (client_clock() > start + SLICE)
            return start;
        if (link->client.lost || !client_next(&link->client, start, NULL, &message, NULL))
            link_close(top);
        else if (message)
            on_message(top, message);
        else
            return 0;
    }
    return link->retry_at;
}

void link_request(struct top *top, const char *method, json_object *params, link_reply_fn *on_reply)
{
    struct link *link = &top->link;
    struct request *request = g_memdup2(&(struct request){0, params, on_reply}, sizeof *request);
    g_autoptr(GError) error = NULL;
    if (link_open(top, &error))
        request->id = client_send(&link->client, method, json_object_get(params), &error);
    link->requests = g_slist_prepend(link->requests, request);
    if (error)
        finish(top, request, NULL, error);
}

json_object *link_call(struct top *top, const char *method, json_object *params, GError **error)
{
    g_autoptr(json_object) owned = params;
    if (!link_open(top, error))
        return NULL;
    top->link.client.deadline = client_clock() + PATIENCE;
    json_object *result = client_call(&top->link.client, method, g_steal_pointer(&owned), error);
    top->link.client.deadline = 0;
    return result;
}
