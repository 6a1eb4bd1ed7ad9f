/*
 * Claude Code. Hooks that are added for one launch tell what it does, its session file holds the
 * conversation, and its status file tells when it has really come to rest. Prompts go through its input box.
 */
#pragma once

#include "daemon/harness/harness.h"

extern const struct harness claude_harness;
