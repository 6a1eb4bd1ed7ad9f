/*
 * An agent's journal: one JSON object per line, appended by its runner, its hooks and `subagentctl signal`,
 * and read by the daemon whenever that is up. Every record has `event`, `launch` and `time`;
 * docs/architecture.md lists the events. A record counts once its newline is written.
 */
#pragma once

#include "common/json.h"

#define JOURNAL_FILE "status.jsonl"
/* A hook that waits for a person's answer reads it from this file, with the request's id appended. */
#define JOURNAL_REPLY_PREFIX "reply-"

/*
 * Stamps `record` and appends it under a lock. On a full disk it waits for room, so that no result is lost.
 */
bool journal_append(const char *dir, int64_t launch, const char *event, json_object *record, GError **error);
/* The same for the agent that this process runs in, by SUBAGENT_RUNTIME and SUBAGENT_LAUNCH. */
bool journal_report(const char *event, json_object *record, GError **error);
