/* Subscriptions: each is a cursor into the event log, advanced as fast as its client reads. */
#include "daemon/api/methods.h"

#include "daemon/agent/record.h"
#include "daemon/api/connection.h"
#include "daemon/events/events.h"
#include "daemon/os/loop.h"

#include <inttypes.h>
#include <string.h>

enum {
    EVENTS_PER_TURN = 256
};

struct subscription {
    struct feed feed;
    struct connection *connection;
    struct event *turn;
    int64_t cursor;
    int budget;
    char *id;
};

static GList *subscriptions;

static void notify(struct subscription *subscription, const struct event_row *event, const char *member)
{
    g_autoptr(GString) head = g_string_new(NULL);
    g_string_printf(head,
                    "{\"jsonrpc\":\"2.0\",\"method\":\"event\",\"params\":{\"seq\":%" PRId64
                    ",\"time\":%" PRId64 ",\"type\":\"%s\",\"id\":",
                    event->seq, event->time, event->type);
    json_append_string(head, event->id);
    connection_send(subscription->connection, CHOICES(head->str, ",\"", member, "\":", event->data, "}}\n"));
}

static bool forward(const struct event_row *event, void *data)
{
    struct subscription *subscription = data;
    if (event->seq > subscription->cursor + 1) {
        g_autofree char *missed = g_strdup_printf("%" PRId64, event->seq - subscription->cursor - 1);
        notify(subscription, &(struct event_row){event->seq - 1, event->time, "events.gap", NULL, missed},
               "missed");
    }
    if (!subscription->id || strcmp(subscription->id, event->id) == 0) {
        g_autofree char *noun = g_strndup(event->type, strcspn(event->type, "."));
        notify(subscription, event, noun);
    }
    return --subscription->budget > 0 && !connection_is_congested(subscription->connection);
}

static void fill(struct feed *feed)
{
    struct subscription *subscription = (struct subscription *)feed;
    subscription->budget = EVENTS_PER_TURN;
    if (!connection_is_congested(subscription->connection))
        events_read(&subscription->cursor, forward, subscription);
    if (subscription->budget == 0)
        timer_set(subscription->turn, 0);
}

static void on_turn(evutil_socket_t fd, short what, void *data)
{
    fill(data);
}

static void fill_all(void)
{
    for (GList *item = subscriptions; item; item = item->next)
        fill(item->data);
}

static void subscription_free(struct feed *feed)
{
    struct subscription *subscription = (struct subscription *)feed;
    subscriptions = g_list_remove(subscriptions, subscription);
    event_free(subscription->turn);
    g_free(subscription->id);
    g_free(subscription);
}

static void subscribe(struct call *call, json_object *params)
{
    static bool listening;
    if (!listening)
        events_listen(fill_all);
    listening = true;

    int64_t last = events_last_seq();
    int64_t since = json_get(params, "since") ? MIN(json_int(params, "since"), last) : last;
    struct subscription *subscription = g_new(struct subscription, 1);
    *subscription = (struct subscription){
        .feed = {fill, subscription_free},
        .connection = call_connection(call),
        .turn = evtimer_new(loop_base(), on_turn, subscription),
        .cursor = since,
        .id = g_strdup(json_str(params, "id")),
    };
    subscriptions = g_list_prepend(subscriptions, subscription);
    connection_set_feed(subscription->connection, &subscription->feed);

    json_object *result = json_object_new_object();
    json_set_int(result, "seq", last);
    json_set_int(result, "backlog_end", subscription->id ? events_last_of(subscription->id, since) : last);
    call_reply(call, result);
}

static void unsubscribe(struct call *call, json_object *params)
{
    connection_set_feed(call_connection(call), NULL);
    call_reply(call, NULL);
}

json_object *events_describe(void)
{
    const struct field fields[] = {
        {"seq", FIELD_INT, "Grows by one with each event, across restarts too", FIELD_REQUIRED},
        {"time", FIELD_INT, "Milliseconds since the epoch", FIELD_REQUIRED},
        {"type", FIELD_STRING, NULL, FIELD_REQUIRED,
         CHOICES("agent.state", "agent.progress", "agent.turns", "agent.removed", "job.state", "job.removed",
                 "events.gap")},
        {"id", FIELD_STRING, "The agent's id, or the job's HOST:ID", FIELD_NULLABLE},
        {"agent", FIELD_OBJECT, "With the agent types", .members = record_fields},
        {"job", FIELD_OBJECT, "With the job types", .members = job_fields},
        {"missed", FIELD_INT, "With events.gap: how many events are no longer kept"},
        {0},
    };
    json_object *schema = schema_describe(fields);
    json_set_str(schema, "description", "The params of an \"event\" notification");
    return schema;
}

const struct method events_methods[] = {
    {"events.subscribe",
     "Sends each event as an \"event\" notification, in place of any earlier subscription", subscribe,
     (const struct field[]){
         {"since", FIELD_INT, "Start after this sequence number; after the newest by default"},
         {"id", FIELD_STRING, "Only the events of the agent or job with this full id"},
         {0},
     },
     (const struct field[]){
         {"seq", FIELD_INT, "The newest event so far", FIELD_REQUIRED},
         {"backlog_end", FIELD_INT, "The last of the past events that will be sent; `since` if there is none",
          FIELD_REQUIRED},
         {0},
     }},
    {"events.unsubscribe", "Ends this connection's subscription", unsubscribe},
    {0},
};
