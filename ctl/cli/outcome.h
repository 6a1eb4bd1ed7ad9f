/* How a prompt or a job ended, as agent.wait, agent.result and job.wait give it. */
#pragma once

#include "ctl/cli/args.h"

int outcome_status(json_object *outcome);
/* Says on stderr why it is not done, and what to do about that. */
void outcome_explain(json_object *outcome);
/* Fetches the rest of its text, and leaves only the members that `--json` shows. */
bool outcome_complete(struct client *client, json_object *outcome, GError **error);
/* Prints its text or its JSON, explains it, and returns its exit status. */
int outcome_print(const struct args *args, struct client *client, json_object *outcome, GError **error);
