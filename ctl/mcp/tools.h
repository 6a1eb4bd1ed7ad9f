/* The MCP methods tools/list and tools/call. They block, and return the result. */
#pragma once

#include "ctl/mcp/tool.h"

json_object *tools_list(const struct policy *policy, json_object *params, GError **error);
/* A tool that fails is a result, so that the model reads why. Only an unknown tool is an `error`. */
json_object *tools_call(const struct policy *policy, json_object *params, GError **error);
