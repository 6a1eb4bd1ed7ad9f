/* An agent as the database holds it, and as clients see it. */
#pragma once

#include "common/schema.h"
#include "daemon/store/store.h"

enum state {
    STATE_QUEUED,
    STATE_STARTING,
    STATE_WORKING,
    STATE_BLOCKED,
    STATE_DONE,
    STATE_FAILED,
    STATE_STOPPED,
    STATE_LOST,
};
extern const char *const state_names[];
enum state state_from_name(const char *name);

static inline bool state_is_final(enum state state)
{
    return state >= STATE_DONE;
}

/* How far the current prompt has come. The numbers are stored. */
enum phase {
    PHASE_IDLE,    /* it has ended */
    PHASE_QUEUED,  /* it waits for a slot, or for what it comes after */
    PHASE_PENDING, /* it waits for a program that can take it; none of it has been sent */
    PHASE_SENDING, /* some of it may have been sent */
    PHASE_WORKING, /* the program has accepted it */
};

/* How far the current launch has come. The numbers are stored. */
enum stage {
    STAGE_CLOSED,
    STAGE_OPENING, /* its launch file is written */
    STAGE_RUNNING,
    STAGE_EXITED, /* what that means is not yet decided */
};

/* Each member is a column, so each number is an int64_t. Zero and NULL mean none or unknown. */
struct record {
    int64_t serial; /* counts up with each spawn */
    char *id, *name, *description, *role, *harness, *parent, *group, *cwd;
    int64_t depth, created_at;
    json_object *spec;

    int64_t state; /* follows from `phase` and `requests` until the prompt ends; see agent_publish */
    char *reason, *message, *model, *tool;
    int64_t turns, entries, context_tokens, context_window, restarts;
    char *worktree, *branch, *changes;
    int64_t updated_at; /* when `state` last changed */
    int64_t live;       /* a new daemon has to look after it */
    int64_t open;
    json_object *request; /* the first of `requests`, as clients see it */

    /* The prompt. */
    int64_t prompt, last_prompt, prompts_queued;
    int64_t phase;
    int64_t delivered; /* some launch has accepted it, so any further one is only asked to continue */
    int64_t prompt_turns;
    int64_t worked_ms, working_since, progress_at;
    int64_t deliveries;    /* counts attempts, to tell their marks apart */
    int64_t held_at;       /* done but for background shells */
    json_object *after;    /* [{id, prompt}] that are still awaited */
    json_object *requests; /* [{id, kind, text, detail, reply, hidden, seen}] that a person has to answer */
    json_object *ending;   /* {state, reason, message, keep_from, keys_at, sent}: how it is to end */

    /* The program. */
    int64_t launch, stage, pid, server;
    char *pane;
    int64_t ready, closing; /* `closing` is the signal for the runner */
    int64_t confirms;       /* this launch has reported an acceptance, so it can be held to that */
    int64_t conversed;      /* some launch has, so there is a conversation to resume */
    int64_t reopen;         /* launch it although no prompt needs it */
    int64_t own_draft, has_background;
    int64_t not_before;
    json_object *exit, *crashes;

    /* The worktree. */
    int64_t in_tree;  /* it may have made or used it since it was last tidied */
    int64_t surveyed; /* the prompt after which `changes` was last looked at */

    /* What has been read and written. */
    int64_t journal_offset, session_offset, log_size, output_start;
    char *session_id, *session_file, *watch_file;
    json_object *memo;
};

bool record_load(struct record *record, const char *id);
/* Both are part of the open transaction. */
void record_insert(const struct record *record);
void record_update(const struct record *record);

/* `to` must be empty or a record. */
void record_copy(struct record *to, const struct record *from);
void record_clear(struct record *record);
bool record_equal(const struct record *a, const struct record *b);
/* Whether clients would see no difference. */
bool record_looks_equal(const struct record *a, const struct record *b);

/* What clients see, as JSON text. */
extern const struct field record_fields[];
extern const struct field request_fields[];
void record_append_view(GString *out, const struct record *record);

/* SQL that selects `serial` and the columns for record_append_row, followed by `rest`. Keep the result. */
char *record_select_view(bool brief, const char *rest);
void record_append_row(GString *out, store_rows *row, bool brief);
