/*
 * The part of a wait that serves a person at a terminal: which agent the progress line shows, and which
 * question is being asked. Only waiting.c uses it, and the two share the wait's state.
 */
#pragma once

#include "ctl/cli/waiting.h"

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

static inline bool is_pending(const struct awaited *one)
{
    return !one->outcome && !one->refusal;
}

static inline json_object *request_id(json_object *outcome)
{
    return json_get(json_get(outcome, "request"), "id");
}

/* Subscribes a new connection to the events that the progress line follows. */
bool watching_arm(struct waiter *waiter, GError **error);
void watching_on_event(struct waiter *waiter, json_object *event);
/* Reads the reply to the question of `asked`. */
void watching_on_typed(struct waiter *waiter);
/* Puts the next question, if there is one, and otherwise draws the progress line. */
void watching_present(struct waiter *waiter);
/* Forgets its question. If that is on the screen, `why` withdraws it, unless it is NULL. */
void watching_drop_question(struct waiter *waiter, struct awaited *one, const char *why);
/* Withdraws its question if the agent no longer asks it. */
void watching_recheck_question(struct waiter *waiter, struct awaited *one);
/* Clears the terminal. Those whose questions are still open end as blocked. */
void watching_end(struct waiter *waiter);
