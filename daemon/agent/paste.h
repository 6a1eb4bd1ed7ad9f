/*
 * Delivery by DELIVER_TERMINAL: the text goes into an empty input box, and Enter follows. The tmux command
 * that sends either also marks the pane, and the mark tells how far the prompt has come.
 */
#pragma once

#include "daemon/agent/agent.h"

/* Whether the pane has had any of the prompt that is being sent. */
bool paste_was_begun(const struct agent *agent, const struct screen *screen);
/* Clears our own text from the input box at the first look, since any draft after that is a person's. */
bool paste_take_back(struct agent *agent);

bool paste_step(struct agent *agent);
