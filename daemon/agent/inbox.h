/*
 * Delivery by DELIVER_INBOX. The prompt is staged before PHASE_SENDING commits, renamed into the inbox after,
 * and unlinked by the program's extension. Where the file is tells how far it has come.
 */
#pragma once

#include "daemon/agent/agent.h"

/* With any other delivery, these two do nothing. */
bool inbox_stage(struct agent *agent, const char *text, GError **error);
/* Takes back a prompt that is being sent. True only if the program has surely not seen it. */
bool inbox_recall(struct agent *agent);

bool inbox_step(struct agent *agent);
