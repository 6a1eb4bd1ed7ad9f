/*
 * An agent in memory. It is a level-triggered machine: agent_step reads the evidence on disk, compares what
 * is with what is wanted, commits, and only then acts. Any act can be repeated or is known to have happened,
 * so a new daemon recovers by simply stepping each live agent.
 *
 * Change `rec` freely, then call agent_commit before acting or returning to the loop. If the commit fails,
 * `rec` is back to what is stored and the step is tried again later.
 */
#pragma once

#include "daemon/agent/record.h"
#include "daemon/harness/harness.h"
#include "daemon/os/loop.h"
#include "daemon/tmux/pane.h"

struct credentials;
struct evidence;

struct agent {
    struct session session; /* first, so that a harness's reports find their agent */
    struct record rec, saved;
    struct record told; /* as of the last event */
    const struct harness *harness;
    char *dir;
    bool removed;

    struct event *wake;
    int64_t wake_at;
    struct evidence *evidence;
    struct credentials *credentials; /* while its program runs in a config dir of its own */
    GString *unlogged;               /* goes to the log file at the next commit */
    GList *waiters;
    int log_followers; /* waiters that want to hear of new output */

    const struct sight *sight; /* only during the step that a look brings about */
    int64_t looked_at;
    bool looking;

    bool holds_slot, busy;
    GList *queue_link;

    /* About this launch or delivery, and harmless to lose with the daemon. */
    struct {
        bool asked;   /* a window or a runner is on its way */
        bool watched; /* by a person, which keeps it open */
        int failed_starts;
        int failed_looks; /* at its last screen, after the exit */
        char *error;
        int64_t since, signalled;
        guint screen_hash;
        int64_t still_since, calm_until;
    } launch;
    struct {
        int64_t since, stroke_at;
        bool repeated;
    } delivery;
    struct {
        struct operation *making;
        bool busy;         /* the tree is being made or surveyed */
        bool made;         /* for the launch that is to come */
        bool leaving;      /* the survey is the one after closing */
        int64_t surveying; /* the prompt that it follows */
        int64_t since;
    } workspace;
};

/* The agent with this full id, loaded if need be, or NULL. A live agent keeps a reference to itself. */
struct agent *agent_get(const char *id);
/* Takes the record, which is stored by the first commit. */
struct agent *agent_new(struct record *record, const struct harness *harness);
struct agent *agent_ref(struct agent *agent);
void agent_unref(struct agent *agent);
typedef struct agent agent_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(agent_t, agent_unref)

/*
 * Derives the state from the record, and adds an event to the open transaction if clients would see a change.
 */
void agent_publish(struct agent *agent);
/* The one way in which a change takes effect: publishes, stores, commits, and then wakes waiters. */
bool agent_commit(struct agent *agent, GError **error);

/* Runs the PART_step function of each part in turn. One that returns false has had its commit fail. */
void agent_step(struct agent *agent);
/* Asks for a step soon. */
void agent_wake(struct agent *agent);
/*
 * Whether the time has come. If not, it asks for a step then; each step forgets what earlier ones asked for.
 */
bool agent_due(struct agent *agent, int64_t time);
/* A fresh look at the pane. Without one it returns NULL, and asks for one `interval` ms after the last. */
const struct sight *agent_look(struct agent *agent, int64_t interval);

/* Says why an unfinished prompt is where it is. NULL clears it. */
void agent_note(struct agent *agent, const char *reason, const char *message);
/* The harness's view, brought up to date. */
struct session *agent_session(struct agent *agent);
struct pane agent_pane(const struct agent *agent);
bool agent_is_headless(const struct agent *agent);
/* Whether each prompt has a launch of its own. */
bool agent_is_one_shot(const struct agent *agent);
/* Whether its program is closed, and has to be opened. */
bool agent_wants_launch(const struct agent *agent);
/* Whether a new launch could take a further prompt. */
bool agent_can_reopen(const struct agent *agent);

char *agent_dir(const char *id);
char *agent_file(const struct agent *agent, const char *name);
