/* Gemini CLI: hooks in the settings of a home of its own, its session file, and its screen. */
#pragma once

#include "daemon/harness/profile.h"

extern const struct harness gemini_harness;

extern const struct profile gemini_profile;
bool gemini_setup(struct session *session, struct launch *launch, GError **error);
bool gemini_launch(struct session *session, struct launch *launch, GError **error);

enum screen_kind gemini_read_screen(const struct screen *screen);
void gemini_compose(struct session *session, const char *text, GArray *strokes);

void gemini_on_hook(struct session *session, json_object *record);
void gemini_on_line(struct session *session, json_object *line);
void gemini_on_screen(struct session *session, const struct screen *screen);
bool gemini_lost_prompt(const struct session *session);
bool gemini_answer(struct session *session, struct answer *answer, GError **error);
