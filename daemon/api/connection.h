/*
 * One client. Its requests are read only while it reads its replies, so a client that stalls delays nobody
 * else and holds a bounded amount of memory. A client that shuts down only its sending side still gets its
 * replies.
 */
#pragma once

#include "common/json.h"

#include <sys/types.h>

struct call;
struct connection;

void connection_open(int fd);
void connection_close_all(void);
/* The process that connected, or 0 if we cannot see it. */
pid_t connection_peer(const struct connection *connection);

/* Sends the concatenation of `parts`. Never frees the connection before it returns. */
void connection_send(struct connection *connection, const char *const *parts);
/* Sends the bytes of a string as they are. */
void connection_send_raw(struct connection *connection, json_object *string);
bool connection_is_congested(const struct connection *connection);

/* A source of notifications. `fill` is called whenever the client has read what it was sent. */
struct feed {
    void (*fill)(struct feed *feed);
    void (*free)(struct feed *feed);
};
/* Replaces the connection's feed, which keeps it open after the client's last request. */
void connection_set_feed(struct connection *connection, struct feed *feed);

bool connection_has_room(const struct connection *connection, GError **error);
void connection_add_call(struct connection *connection, struct call *call);
void connection_remove_call(struct connection *connection, struct call *call);
