/*
 * An account's shell on a host, or root's. It opens a link when there is something to ask, and closes it when
 * there has long been nothing. Every request is safe to repeat, so one that a lost link leaves unanswered
 * gets a second try. Callbacks always come from the loop.
 */
#pragma once

#include "daemon/job/protocol.h"

#include <event2/event.h>

struct shell;

/* Lives as long as the daemon. `client_env` is that of the client who asks, or NULL, and serves the next
 * link. */
struct shell *shell_get(const char *host, bool sudo, json_object *client_env);
/* A shell for one request that starts a job, which frees itself. Locally it has the client's environment. */
struct shell *shell_new_starter(const char *host, bool sudo, json_object *client_env);

struct shell_outcome {
    const GError *error;
    bool transient; /* the error may pass by itself */
    bool in_doubt;  /* despite the error, the request may have run */
    struct host_answer answer;
};
typedef void shell_reply_fn(const struct shell_outcome *outcome, void *data);

/* Takes `request`. `password` is for sudo, if a link has to be opened. `on_reply` may be NULL. */
void shell_ask(struct shell *shell, char *request, const char *password, shell_reply_fn *on_reply,
               void *data);

/*
 * Activates `wake` once: when the job may have ended, or, with a NULL `id`, when it is time to try the host
 * again. That time comes sooner if someone is `eager`.
 */
void shell_await(struct shell *shell, const char *id, const char *password, bool eager, struct event *wake);
void shell_forget(struct shell *shell, struct event *wake);

/* Of the latest link: "sh", "libssh" or "ssh", or NULL if there has been none. */
const char *shell_link_kind(const struct shell *shell);
/* Why the latest link was lost; NULL if it was not. */
const char *shell_trouble(const struct shell *shell);
