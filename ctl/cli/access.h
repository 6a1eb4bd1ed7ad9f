/* What a request about a job needs to get at it: our environment for ssh, and perhaps a password for sudo. */
#pragma once

#include "ctl/client/client.h"

/* Asks on the terminal, without echo. False if there is none, or nothing is typed. */
bool access_read_password(const char *host, const char *why);
/* Adds the environment, and the password if the host of its `ref` or `host` has asked for one. */
void access_add(json_object *params);
/* client_ask for any method. For a job's it adds access, and asks for a password if sudo wants one. */
json_object *access_ask(struct client *client, const char *method, json_object *params, GError **error);
/* Asks now for the password that a target of refs.h needs, since requests that overlap cannot. */
bool access_unlock(struct client *client, json_object *target, GError **error);
/* Whether `id`, which may be NULL, is that of a job that was started with --sudo. */
bool access_needs_sudo(const char *id);
