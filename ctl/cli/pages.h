/* Printing a log or an answer, page by page. */
#pragma once

#include "ctl/client/client.h"

struct pages {
    const char *method;  /* KIND.logs or agent.result */
    json_object *params; /* of the first request; they are changed for the next ones */
    json_object *first; /* the first page, if it is at hand. With `json`, its other members are printed too */
    bool follow, json;
};

/* Without `follow`, it ends where the log ended when the first page was read. */
bool pages_print(struct client *client, const struct pages *pages, GError **error);
