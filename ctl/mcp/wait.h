/* The wait tool, whose work the tools that start something share. */
#pragma once

#include "ctl/mcp/tool.h"

/* `targets` are as ref.resolve gives them. Running out of time is no error. */
bool wait_for(struct tool_call *call, json_object *targets, GError **error);
