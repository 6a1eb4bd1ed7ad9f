/* What `roles` and `harnesses` share. */
#pragma once

#include "ctl/cli/args.h"
#include "ctl/render/table.h"

/* Prints the array `member` of a method's result, for this directory and environment: as JSON, or by `row`.
 */
int catalog_print(const struct args *args, struct client *client, const char *method, const char *member,
                  const struct column *columns, void (*row)(struct table *table, json_object *item),
                  GError **error);
