/*
 * For programs that run commands as hooks. Ours puts its payload in the journal, from where it reaches the
 * harness's `on_hook`, less `tool_response` and the like.
 */
#pragma once

#include "common/json.h"

/*
 * In seconds, for a hook that waits for a person: just under the 2^31 ms at which JavaScript timers overflow.
 */
#define HOOK_WAIT_TIMEOUT (24 * 24 * 60 * 60)

/*
 * The shell command line, which is the same for every agent. With `wait` the record also has a `request` id,
 * and the hook prints that request's reply file once there is one. An empty reply decides nothing.
 */
char *hook_command(bool wait);
/*
 * The command line of a hook that holds a shell tool to reading. It refuses the call even if it cannot run.
 */
char *hook_guard_command(void);
/* Adds a hook to the `hooks` of JSON settings, and returns it. `matcher` is NULL for every tool. */
json_object *hook_add(json_object *hooks, const char *event, const char *matcher, const char *command);

/*
 * What a PermissionRequest hook prints: the `refusal`, or for NULL an approval, of `input` if there is one.
 */
char *hook_permission_reply(const char *refusal, json_object *input);
