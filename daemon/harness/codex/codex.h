/*
 * Codex. Everything reaches it as `-c` overrides for one launch, so nothing in CODEX_HOME changes. Prompts
 * are pasted. Hooks tell of the session, tools and permission requests. The session file tells of each turn's
 * end, since no hook fires on an error, and another hook can overrule Stop.
 */
#pragma once

#include "daemon/harness/harness.h"

extern const struct harness codex_harness;

/* launch.c */
bool codex_launch(struct session *session, struct launch *launch, GError **error);

/* screen.c */
enum screen_kind codex_read_screen(const struct screen *screen);
void codex_compose(struct session *session, const char *text, GArray *strokes);

/* events.c */
extern const char *const codex_line_marks[];
void codex_on_hook(struct session *session, json_object *record);
void codex_on_line(struct session *session, json_object *line);
bool codex_answer(struct session *session, struct answer *answer, GError **error);

/* The Codex profile that holds an overlay's config.toml. */
#define CODEX_OVERLAY "subagentd-overlay"
