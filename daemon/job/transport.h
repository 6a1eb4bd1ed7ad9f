/* Which process is the link to a host, and what its failure means. */
#pragma once

#include "daemon/job/link.h"

/*
 * `env` is that of a client, or NULL. On a host it serves ssh; locally it is the shell's own. `starts_job`
 * says that the shell is there only to start one job.
 */
struct link *transport_open(const char *host, char *const *env, bool starts_job,
                            const struct link_handlers *handlers, void *data, GError **error);
/* How long a host may stay silent; 0 for this machine. */
int64_t transport_patience(const char *host);

/*
 * The error for a link that was lost after it `said` this. `forget_key` is the command that removes the
 * host's key, or NULL. Returns whether the same attempt might succeed later.
 */
bool transport_explain(const char *host, const char *said, const char *forget_key, GError **error);
