/* The roles that the spawn tool offers. */
#pragma once

#include "ctl/mcp/tool.h"

/* `intro`, followed by the harnesses that can run and the roles that the policy allows. */
char *roles_describe(struct client *client, const struct policy *policy, const char *intro, GError **error);
/* Whether the policy allows the role of a spawn whose `cwd` is set. */
bool roles_check(struct tool_call *call, GError **error);
