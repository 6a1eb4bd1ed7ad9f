/*
 * What a program needs a person for. Requests queue up, and the first one blocks the agent. Besides `id`,
 * `kind`, `text` and `detail`, one has `reply` while a hook or shim waits for its reply file, `hidden` while
 * that keeps the program's own dialog off the screen, and `seen` if it was read from the screen rather than
 * reported.
 */
#pragma once

#include "daemon/agent/agent.h"

void requests_add(struct agent *agent, const struct report *report);
/* Blocks on the dialog that the screen shows, or brings its text up to date. */
void requests_add_seen(struct agent *agent, const char *kind, const char *screen);
bool requests_only_seen(const struct agent *agent);

/* Drops the request with this id, or all of them; whatever waits for a reply gets an empty one. */
void requests_withdraw(struct agent *agent, const char *id);
void requests_withdraw_seen(struct agent *agent);
void requests_withdraw_unawaited(struct agent *agent);

/* Answers the first request with "allow", "deny" or other `text`, or else with `keys`. It commits. */
bool requests_answer(struct agent *agent, const char *id, const char *text, const char *const *keys,
                     GError **error);

json_object *requests_view(const struct agent *agent);
/* Notes whether a request that was left to a person has reached the screen. */
void requests_note_screen(struct agent *agent, const struct screen *screen);
bool requests_step(struct agent *agent);
