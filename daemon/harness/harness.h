/*
 * A harness drives one coding program. It is constant data plus functions for five phases: setup, launch,
 * ready, complete and cleanup. The core never tests a harness's name, and a harness never touches tmux or the
 * store. Any function but `launch` may be NULL.
 */
#pragma once

#include "common/schema.h"
#include "daemon/harness/report.h"
#include "daemon/tmux/terminal.h"

/* What a harness sees of an agent. All of it follows from the stored record, so it is the same after a
 * restart. */
struct session {
    const char *id;
    const char *dir;    /* agents/ID, which holds ROLE_FILE, the journal and the harness's own files */
    const char *cwd;    /* where the program runs: in the worktree, if there is one */
    const char *origin; /* the directory that a worktree stands for, and takes its trust from; else NULL */
    json_object *spec;  /* the settings, as daemon/agent/spec.h lists them */
    json_object *memo;  /* the harness's own notes; they commit with the offsets of what was read */
    const char *session_id, *session_file; /* as last reported, or NULL */
    int64_t pid;                           /* of the program, or 0 */
    bool working;                          /* a prompt was accepted and has not ended */
    void (*report)(struct session *session, const struct report *report);
};

#define REPORT(session, ...) (session)->report((session), &(struct report){__VA_ARGS__})

static inline void session_forget(struct session *session, const char *const *keys)
{
    for (; *keys; keys++)
        json_object_object_del(session->memo, *keys);
}
#define FORGET(session, ...) session_forget(session, CHOICES(__VA_ARGS__))

/* The role's instructions; absent if it has none. */
#define ROLE_FILE "role.md"
/* The text being delivered, written before the launch or the first stroke. */
#define PROMPT_FILE "prompt.txt"
/* DELIVER_INBOX: the prompt appears here by rename, and the shim unlinks it. */
#define INBOX_FILE "inbox"

struct launch {
    GStrvBuilder *argv; /* already holds the program and its configured arguments */
    char **env;         /* the program's environment; change it with g_environ_setenv */
    bool resume;        /* an earlier launch accepted a prompt */
    bool headless; /* --backend spawn: no terminal, PROMPT_FILE on standard input, one launch per prompt */
};

enum delivery {
    DELIVER_TERMINAL, /* strokes from `compose`, then Enter */
    DELIVER_INBOX,    /* through the program's own extension API */
    DELIVER_FILE,     /* one launch per prompt, which reads PROMPT_FILE; its start is the acceptance */
};

enum role_delivery {
    ROLE_NATIVE, /* the harness passes ROLE_FILE on */
    ROLE_PREFIX, /* the core puts it before the first prompt */
    ROLE_NONE,
};

/* The settings that a harness can honour. */
enum ability {
    CAN_MODEL = 1 << 0,
    CAN_PROVIDER = 1 << 1,
    CAN_THINKING = 1 << 2,
    CAN_READ_ONLY = 1 << 3,
    CAN_ASK = 1 << 4,
    CAN_EDIT = 1 << 5,
    CAN_BYPASS = 1 << 6,
    CAN_TOOLS = 1 << 7,
    CAN_EXTENSIONS = 1 << 8,
    CAN_TRUST = 1 << 9,
    CAN_RESUME = 1 << 10,
    CAN_HEADLESS = 1 << 11,
    CAN_COUNT_TURNS = 1 << 12,
    CAN_DISALLOW_TOOLS = 1 << 13,
    CAN_PERMISSIONS = CAN_READ_ONLY | CAN_ASK | CAN_EDIT | CAN_BYPASS,
};

enum screen_kind {
    SCREEN_UNKNOWN, /* starting, or not recognised: nothing is typed */
    SCREEN_INPUT,   /* an empty input box, and no dialog */
    SCREEN_DRAFT,   /* an input box that holds text, and no dialog */
    SCREEN_BUSY,    /* at work with no dialog: a prompt that was sent may be waiting for a compaction */
    SCREEN_DIALOG,
    SCREEN_LOGIN,
};

/* A person's answer to a REPORT_BLOCKED, and what the harness makes of it. */
struct answer {
    /*
     * `id`, `kind`, `text` and `detail`; `hidden` while the hook still holds the dialog back, and `shown`
     * once that dialog has been seen on the screen.
     */
    json_object *request;
    enum {
        ANSWER_ALLOW,
        ANSWER_DENY,
        ANSWER_TEXT
    } verdict;
    const char *text;
    char *reply;     /* out: written to the request's reply file, which a waiting hook or shim reads */
    GArray *strokes; /* out: or these go to the terminal */
};

struct profile;

struct harness {
    const char *id;
    const char *program; /* the default command */
    const char *color;   /* "#rrggbb" */
    const char *sigil;
    const char *tested_version;
    const char *experimental; /* what is unverified, if much is */
    const char *sentinel;     /* what marks the end of a prompt, in a few words */
    unsigned abilities;
    const char *const *model_aliases; /* names of models that no other program knows */
    enum role_delivery role;
    enum delivery delivery;
    bool ends_on_exit;      /* the exit code is the outcome, and the output's tail the answer */
    bool trusts_any_folder; /* it runs a project's own code without asking */
    bool provider_needs_model;
    bool ready_on_screen; /* no hook tells of readiness, so SCREEN_INPUT does */
    bool drops_pastes;    /* so one that leaves the input box empty is repeated once, after `clear_keys` */
    int start_ms; /* how long its start-up screen may stand still before it counts as a dialog; 0 for 5 s */
    int enter_delay_ms;            /* from the last stroke to Enter; negative for both in one go */
    const char *const *stop_keys;  /* tmux key names; NULL for C-c */
    const char *const *clear_keys; /* empty the input box, where our stop keys put the prompt back in it */
    const char *const *disposable; /* cleanup: files in `dir` to remove when the program closes */
    const struct profile *profile; /* of its config dir; without one, `config_dir` is ignored */
    json_object *manifest;         /* for a custom harness, which is taken at its signals */

    /* setup: writes the harness's files in `dir`, before each launch and once any worktree exists. */
    bool (*setup)(struct session *session, struct launch *launch, GError **error);
    /* launch: adds arguments and environment. Other users can read an argv, so no prompt or secret goes
     * there. */
    bool (*launch)(struct session *session, struct launch *launch, GError **error);

    /* ready: without this, the screen is taken to be SCREEN_INPUT once the program has reported ready. */
    enum screen_kind (*read_screen)(const struct screen *screen);
    /*
     * ready: the strokes that put `text` in the input box as text; one paste without this. `text` has LF line
     * ends and no other control characters than tabs. The core sends Enter once the screen is SCREEN_DRAFT,
     * and repeats it a few times while it stays so with no REPORT_ACCEPTED.
     */
    void (*compose)(struct session *session, const char *text, GArray *strokes);

    /*
     * complete: a "hook" record of this launch (`payload`, and `request` if the hook waits for a reply), and
     * a line of the session file. The two streams are merged by the lines' "timestamp". Only a session line
     * that contains one of `line_marks` is parsed, if there are any.
     */
    void (*on_hook)(struct session *session, json_object *record);
    void (*on_line)(struct session *session, json_object *line);
    const char *const *line_marks;
    /* complete: runs after both streams are read, when the file of a REPORT_WATCH changes, and each second of
     * work. */
    void (*probe)(struct session *session);
    /* complete: gets the screen during a prompt, soon after each sign of progress and then once a second. */
    void (*on_screen)(struct session *session, const struct screen *screen);
    /* complete: the program has gone and both streams are read. It may be called more than once. */
    void (*on_exit)(struct session *session);
    /* complete: the conversation does not hold the latest prompt, so a restart or resume sends that again. */
    bool (*lost_prompt)(const struct session *session);
    /* complete: without this, the reply is {"verdict": "allow" | "deny" | "text", "text": ...}. */
    bool (*answer)(struct session *session, struct answer *answer, GError **error);
};
