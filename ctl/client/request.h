/* What requests about agents and jobs have in common. */
#pragma once

#include "ctl/client/client.h"

/* New parameters: {"ref": ref}. */
json_object *request_about(const char *ref);
/* Adds our environment. */
void request_add_environ(json_object *params);
/* Adds our environment, and `directory` made absolute. NULL is the current one. */
bool request_add_caller(json_object *params, const char *directory, GError **error);
/* Adds a random idempotency key unless there is one, which makes the request fit for client_ask. */
void request_add_key(json_object *params);
/* For a request that must not be repeated: if the daemon goes, the error says that it may have been done. */
json_object *request_once(struct client *client, const char *method, json_object *params, GError **error);

/* What ref.resolve says of one REF: {kind, id, name, prompt}. */
json_object *request_resolve(struct client *client, const char *ref, GError **error);
/* "KIND.VERB" for what request_resolve gave. */
char *request_method(json_object *target, const char *verb);
/* Adds to an outcome's `text` the pages that follow it. */
bool request_whole_answer(struct client *client, json_object *outcome, GError **error);
