/* The functions of claude_harness, which harness.h describes, and the files that they own. */
#pragma once

#include "daemon/harness/harness.h"

#define CLAUDE_SETTINGS_FILE "claude-settings.json"
#define CLAUDE_STAGED_FILE "claude-prompt" /* etc/shims/claude/editor takes it */

bool claude_setup(struct session *session, struct launch *launch, GError **error);
bool claude_launch(struct session *session, struct launch *launch, GError **error);

enum screen_kind claude_read_screen(const struct screen *screen);
void claude_compose(struct session *session, const char *text, GArray *strokes);
/* `text`, with a backslash before it if Claude Code would take it for a command of its own. */
char *claude_escape(const char *text);

void claude_on_hook(struct session *session, json_object *record);
void claude_on_line(struct session *session, json_object *line);
void claude_probe(struct session *session);
void claude_on_exit(struct session *session);
bool claude_lost_prompt(const struct session *session);
bool claude_answer(struct session *session, struct answer *answer, GError **error);
