/* Commands that take several REFs. A target is what ref.resolve says of one, plus `ref`, its name in output.
 */
#pragma once

#include "ctl/cli/args.h"

#define REFS_OPERANDS OPERANDS({"REF", VALUE_REF, VALUE_MANY | VALUE_OPTIONAL})
#define REFS_GROUP_FLAG \
    { \
        "group", VALUE_GROUP, "GROUP", "Every agent of this group, in place of REFs" \
    }

/*
 * The targets of the operands and of --group, each once. Of several REFs, one that names nothing is reported,
 * left out, and counted in `status`.
 */
json_object *refs_resolve(const struct args *args, struct client *client, int *status, GError **error);

struct action {
    const char *verb; /* the method is KIND.VERB */
    const char *past; /* "Stopped" */
    bool agents_only;
    bool removes; /* so it needs no key: a repeat finds the target gone */
};

/*
 * Does the action to all targets at once, reports each failure and `note`, and returns the exit status. It
 * outlasts the daemon.
 */
int refs_apply(const struct args *args, struct client *client, json_object *targets,
               const struct action *action, GError **error);
/* refs_resolve, then refs_apply. */
int refs_run(const struct args *args, struct client *client, const struct action *action, GError **error);
