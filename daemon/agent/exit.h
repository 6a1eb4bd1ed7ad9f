/* After a program has gone: gathers its last words, applies the verdict, and cleans up. */
#pragma once

#include "daemon/agent/agent.h"

bool exit_step(struct agent *agent);
