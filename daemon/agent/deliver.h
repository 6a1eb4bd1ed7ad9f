/*
 * Brings a prompt into a running program, whole and once. PHASE_SENDING is committed first. What has been
 * done since is known from the pane's mark, or from where the inbox file is, so a new daemon carries on from
 * there.
 */
#pragma once

#include "daemon/agent/agent.h"

/* Writes PROMPT_FILE for the next attempt, and returns its text. */
char *deliver_stage(struct agent *agent, bool fresh_conversation, GError **error);
/* Takes back a prompt that is being sent. True only if the program has surely not seen it. */
bool deliver_recall(struct agent *agent);
/* Whether the pane has had any of the prompt that is being sent. */
bool deliver_was_begun(const struct agent *agent, const struct screen *screen);

bool deliver_step(struct agent *agent);
