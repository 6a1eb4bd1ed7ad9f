/* What harnesses share in making sense of their programs' screens, tool calls and errors. */
#pragma once

#include "common/json.h"

/* By bytes, since a screen may hold anything. ^ and $ match at each row. */
bool rows_match(const char *pattern, const char *text);
/* What a tool call acts on, such as its command or file; NULL if no member of `input` is known to say. */
const char *tool_subject(json_object *input);
/* quota, auth or model_error, from a provider's message and its HTTP status, which is 0 if unknown. */
const char *model_failure_reason(int64_t status, const char *message);
