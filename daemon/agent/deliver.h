/*
 * Brings a prompt into a running program, whole and once, by way of inbox.h or paste.h. PHASE_SENDING is
 * committed first, and both leave a trace of what has been done since, so a new daemon carries on from there.
 */
#pragma once

#include "daemon/agent/agent.h"

/* Writes PROMPT_FILE for the next attempt, and returns its text. */
char *deliver_stage(struct agent *agent, bool fresh_conversation, GError **error);
/* Stages the prompt and commits PHASE_SENDING. Without room for it the phase stays. False if the commit
 * fails. */
bool deliver_begin(struct agent *agent);
/* How long the program has to confirm a prompt. */
int64_t deliver_patience(void);
/* Fails the prompt. The message is `what`, followed by the screen unless that is NULL. */
void deliver_give_up(struct agent *agent, const char *reason, const char *what, const struct screen *screen);

bool deliver_step(struct agent *agent);
