/*
 * Permission requests and questions. Each is a dialog on the screen and a hook that waits for our reply, and
 * either can settle it. No hook tells when a person does, so the open ones are kept in the memo's `requests`.
 */
#pragma once

#include "daemon/harness/harness.h"

void claude_requests_add(struct session *session, json_object *record);
bool claude_requests_pending(const struct session *session);
/* A tool has ended, so a person has settled its request, if it had one. */
void claude_requests_tool_ended(struct session *session, json_object *payload);
/* No dialog was open at `time`, so the requests from before it are settled. */
void claude_requests_settle_before(struct session *session, int64_t time);
