/*
 * A JSON-RPC connection to the daemon. Start from `{0}`: it connects, and starts the daemon if need be, at
 * the first request. Every function takes ownership of its `params`, which may be NULL.
 */
#pragma once

#include "common/json.h"
#include "common/lines.h"

#include <poll.h>

struct client {
    bool never_start;
    int64_t deadline; /* on client_clock(): past it, whatever blocks fails. 0 for none */

    bool connected;
    bool lost; /* the connection broke, and client_recover has not yet replaced it */
    int fd;
    struct lines input;
    GQueue held; /* messages that came while a call was waiting for its own reply */
    struct {
        const char *method;
        int64_t id;
        char *reply;
    } ahead;
    int64_t last_id, revived_at;
    int revivals;
};

void client_close(struct client *client);
typedef struct client client_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(client_t, client_close)

/* Monotonic milliseconds. */
int64_t client_clock(void);
bool client_connect(struct client *client, GError **error);

/* Returns the result. A page that came `raw` is put back as its `text`. */
json_object *client_call(struct client *client, const char *method, json_object *params, GError **error);
/* The same for a request that is safe to repeat, as it only reads or has a key: it outlasts the daemon. */
json_object *client_ask(struct client *client, const char *method, json_object *params, GError **error);
/* The same again, with the result as JSON text. */
char *client_ask_text(struct client *client, const char *method, json_object *params, GError **error);
/* All pages of NOUN.list, as the text of one JSON array. `seq`, which may be NULL, gets the first page's. */
char *client_list(struct client *client, const char *noun, json_object *params, int64_t *seq, GError **error);
/*
 * Saves a round trip: sends a request now, whose reply the next call of that method gets. That call must have
 * the same parameters, and is the one to report a failure.
 */
void client_send_ahead(struct client *client, const char *method, json_object *params);

/* Sends a request without waiting for its reply, and returns its id, or 0. */
int64_t client_send(struct client *client, const char *method, json_object *params, GError **error);
/*
 * Gives the next reply or notification. `message` is NULL if the time `until` (0 for never) came first, or if
 * `other`, which may be NULL, has events.
 */
bool client_next(struct client *client, int64_t until, struct pollfd *other, json_object **message,
                 GError **error);
/* A reply's result, borrowed, or its error. */
json_object *client_result(json_object *reply, GError **error);

/*
 * If `*error`, which must be set, is the loss of the connection, clears it and connects again: to a daemon
 * that comes back by itself, or else, after a pause that grows, to a new one. Requests and subscriptions are
 * gone.
 */
bool client_recover(struct client *client, GError **error);
