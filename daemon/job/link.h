/*
 * A link is a child process whose standard streams are those of one shell on a host. Requests go to its input
 * and are answered in order on its output. Each reply ends with a random marker of its own, so neither a
 * banner nor binary output can be mistaken for the end. Notices, which may come at any time, are lines on its
 * error stream that start with "subagentd: ".
 */
#pragma once

#include "daemon/os/child.h"

struct link;

struct link_handlers {
    void (*reply)(int status, const char *bytes, size_t length, void *data);
    void (*notice)(const char *text, void *data);
    /* `said` is the error stream since the last reply, or why the link was given up. The link is closed
     * already. */
    void (*lost)(const char *said, void *data);
};

/* The link is lost if it owes a reply and stays silent for `patience`, unless that is 0. */
struct link *link_open(struct command command, int64_t patience, const struct link_handlers *handlers,
                       void *data, GError **error);
/* No handler is called after this, which a handler may call too. */
void link_close(struct link *link);

/* The script has no input, its errors are part of the reply, and it can send notices to descriptor 7. */
void link_send(struct link *link, const char *script);
/* Hands the link to a new shell, started behind `prefix`. Nothing may be sent until that one has replied. */
void link_hand_over(struct link *link, const char *prefix);
