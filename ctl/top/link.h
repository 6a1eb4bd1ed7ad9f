/*
 * The connection: keeps the model current, carries requests without holding up the screen, and finds the
 * daemon again after it has gone. Only link_open starts a daemon, so a `shutdown` stays in force.
 */
#pragma once

#include "ctl/client/client.h"

struct top;

/* Gets the request's parameters, and its result or else an error. */
typedef void link_reply_fn(struct top *top, json_object *params, json_object *result, const GError *error);

struct link {
    struct client client;
    bool all;
    GSList *requests;
    int64_t retry_at, retry_pause;
};

/* Does nothing if it is open. */
bool link_open(struct top *top, GError **error);
void link_close(struct top *top);

/* Handles what has arrived, and reconnects if that is due. Returns when to call it again unasked, or 0. */
int64_t link_step(struct top *top);
/* Both take `params`. The second waits, and is for what the daemon answers at once. */
void link_request(struct top *top, const char *method, json_object *params, link_reply_fn *on_reply);
json_object *link_call(struct top *top, const char *method, json_object *params, GError **error);
