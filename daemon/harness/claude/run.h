/*
 * Follows a prompt from its start to its real end. A Stop hook only proposes an end: another hook can
 * overrule it, and background work can start the model again. It is confirmed by the status file, which is
 * quick, or by the session file, which lags by a tenth of a second but is still there after the daemon was
 * away.
 *
 * The memo holds:
 *   status        the path of the status file
 *   empty         the session file holds no prompt yet
 *   saved         the id of the last prompt that it holds
 *   floor         session lines up to this time are accounted for
 *   message       the id of the last model response
 *   queued        a prompt that a person typed meanwhile, and that runs next with no hook of its own
 *   woken         the end of a background task is waiting to start the model again
 *   seen          the stamp of the status, and `seen_at`, when we first saw it with no hook since
 *   dialog        a dialog without a hook was reported
 *   held          the answer, while background shells run
 *   run           the model is at work
 *
 * A run lasts from a prompt or a wake-up until the model rests. It notes:
 *   time          when it began
 *   stop          the last Stop hook's record, with `overruled` once the model is known to have gone on
 *   id            of its prompt, until the model is known to have responded
 *   unlogged      how many tool calls the hooks know of, and the session file does not yet
 *   answered      the session file has the closing response; or `error`: the provider's refusal in its place
 */
#pragma once

#include "daemon/harness/harness.h"

/* The end of a background task starts the model again, with a prompt that begins so. */
#define WAKE_UP "<task-notification>"

/* `prompt` is NULL for a wake-up. */
void claude_run_begin(struct session *session, int64_t time, const char *prompt);
/* For a sign of a response. The model also starts with no hook, as after a person's shell command. */
json_object *claude_run_need(struct session *session, int64_t time);
/* Each ends the prompt. `failure` is a StopFailure payload, or has its members. */
void claude_run_end(struct session *session, int64_t time, const struct report *outcome);
void claude_run_interrupted(struct session *session, int64_t time);
void claude_run_failed(struct session *session, int64_t time, json_object *failure);

/* The run's `stop`, or NULL. */
json_object *claude_stop_proposed(const struct session *session);
void claude_stop_overrule(struct session *session);
/* The proposed stop stands. With `last`, the program is leaving, so nothing can follow it. */
void claude_stop_confirm(struct session *session, bool last);

/* Whether any of a Stop hook's `background_tasks` is an agent, whose end starts the model again. */
bool claude_awaits_agents(json_object *tasks);
bool claude_is_headless(const struct session *session);
