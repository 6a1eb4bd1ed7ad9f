/*
 * An agent's prompts. One at a time is current, and its progress is in the agent's record. The others are
 * rows that are either "queued" or ended. All changes are part of the open transaction.
 */
#pragma once

#include "daemon/agent/agent.h"

/* Numbers a new prompt, and makes it current if none is in progress. */
int64_t prompts_add(struct agent *agent, const char *text);
/* Makes current a prompt that did not come from us. One of ours that has not been sent goes back in the
 * queue. */
void prompts_adopt(struct agent *agent, const char *text);
/* Queues the lost prompts again. */
void prompts_revive(struct agent *agent);

/* The current prompt's text. */
char *prompts_text(struct agent *agent);
/* Keeps `text` as the current prompt's answer, unless it ends with another. */
void prompts_keep_text(struct agent *agent, const char *text);

/*
 * Ends the current prompt. After an uninterrupted STATE_DONE the next one becomes current. Anything else
 * cancels those behind it, but for those sent after its end was asked for.
 */
void prompts_end(struct agent *agent, enum state state, const char *reason, const char *message);

struct outcome {
    int64_t prompt;
    enum state state;
    char *reason, *message;
    bool delivered;
};

/* Where that prompt stands; 0 is the latest. */
bool prompts_outcome(struct agent *agent, int64_t number, struct outcome *outcome, GError **error);
void outcome_clear(struct outcome *outcome);
typedef struct outcome outcome_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(outcome_t, outcome_clear)

/* One page of an answer, or NULL if there is none. It advances `*cursor`. */
char *prompts_answer(struct agent *agent, int64_t number, size_t size, int64_t *cursor, bool *more);
