/*
 * Agents' panes. tmux numbers panes afresh when its server restarts, so a pane is acted on only if its
 * command names the agent. Nothing is ever sent to a dead pane, which would crash tmux 3.3a.
 */
#pragma once

#include "daemon/tmux/control.h"
#include "daemon/tmux/terminal.h"

#include <stdint.h>

struct pane {
    const char *id;    /* "%7" */
    const char *owner; /* the agent's id */
};

/* Opens a window on `argv`, in which the owner's id must appear, in the session of `group`. */
void pane_open(const char *group, const char *name, const char *const *argv, tmux_reply_fn *on_reply,
               void *data);
/* The delay is less than a second. */
void pane_close(struct pane pane, int delay_ms);

struct sight {
    const char *error;           /* the server did not answer, and nothing is known */
    int64_t server;              /* its process id */
    const struct screen *screen; /* NULL if it has no such pane */
};
typedef void pane_sight_fn(const struct sight *sight, void *data);
void pane_look(struct pane pane, pane_sight_fn *on_sight, void *data);

/*
 * Sends the strokes in one indivisible step. With a `mark`, they are sent only if the pane does not carry it
 * yet, and leave it there: this is how a new daemon learns what its predecessor had done.
 */
void pane_send(struct pane pane, GArray *strokes, const char *mark, tmux_reply_fn *on_reply, void *data);

/* Calls `visit` for each pane that has an owner, and then once with NULL. */
typedef void pane_visit_fn(const struct pane *pane, bool dead, void *data);
void pane_list(pane_visit_fn *visit, void *data);

/*
 * A command that shows a person this window alone, so that it cannot give way to another under their fingers.
 */
char **pane_attach_command(struct pane pane, GError **error);

/*
 * How the program takes what is typed. In line mode the kernel drops what a line has beyond PANE_LINE_BYTES.
 */
enum pane_input {
    INPUT_KEYS, /* or unknown */
    INPUT_LINES_WAITING,
    INPUT_LINES_READ, /* line mode, with no whole line unread */
};
enum {
    PANE_LINE_BYTES = 4095
};
enum pane_input pane_input(const struct screen *screen);
