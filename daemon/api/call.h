/*
 * One request being served. A handler gets checked parameters, and ends the call exactly once, now or later,
 * with call_reply, call_reply_text or call_fail. That stays safe after the client has gone. Ending a call
 * first commits the store; if that or an earlier read failed, the client gets that error instead.
 */
#pragma once

#include "common/schema.h"

struct call;
struct connection;

struct method {
    const char *name;
    const char *summary;
    void (*handle)(struct call *call, json_object *params); /* `params` lives until the call ends */
    const struct field *params;
    const struct field *result;
};

/* Takes `result`; NULL stands for an empty object. Under the parameter `raw`, its `text` follows the line. */
void call_reply(struct call *call, json_object *result);
void call_reply_text(struct call *call, const char *json);
void call_fail(struct call *call, const GError *error);
/* Fails if there is an error, and replies with an empty object otherwise. Has the shape of a completion
 * callback. */
void call_finish(const GError *error, void *call);

/* For a call that only waits: if the client goes, `cancel` runs and the call is over. */
void call_on_cancel(struct call *call, void (*cancel)(void *data), void *data);
struct connection *call_connection(struct call *call);
json_object *call_params(struct call *call);

/* Serves one line from a client. */
void call_dispatch(struct connection *connection, const char *line, size_t length);
/* Answers a request that has no id to answer to. */
void call_reject(struct connection *connection, const GError *error);
/* The line that answers the request `id` with an error. */
char *call_error_line(json_object *id, const GError *error);
/* Tells the call that its connection has closed. */
void call_orphan(struct call *call);
