/*
 * Command Code. A mod, in etc/shims/cmd, reports the progress. Experimental: everything past its login screen
 * is written from the documentation and the bundle that it ships, and has run only against a stand-in.
 */
#pragma once

#include "daemon/harness/harness.h"

extern const struct harness cmd_harness;

enum screen_kind cmd_read_screen(const struct screen *screen);
/* No event tells of a permission request, so these three find it on the screen and answer it there. */
void cmd_on_screen(struct session *session, const struct screen *screen);
void cmd_on_tool_queued(struct session *session, json_object *record);
bool cmd_answer(struct session *session, struct answer *answer, GError **error);
