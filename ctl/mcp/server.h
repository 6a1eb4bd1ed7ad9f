/*
 * The Model Context Protocol on stdin and stdout. Each request that needs the daemon is served by a child
 * process with a connection of its own: calls run side by side, and killing the child cancels one.
 */
#pragma once

#include "ctl/mcp/tool.h"

/* Returns when stdin has ended and the last reply is written, or when stdout has no reader. */
bool server_run(const struct policy *policy, GError **error);
