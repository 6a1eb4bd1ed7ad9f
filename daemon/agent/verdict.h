/* Decides what the end of a program means for its prompt, and whether to start it again. No I/O. */
#pragma once

#include "common/duration.h"
#include "daemon/agent/record.h"

struct departure {
    json_object *exit;   /* the runner's record, or ours with the cause "unstarted" or "vanished" */
    bool asked;          /* we closed it */
    bool stranded;       /* its tmux server or its runtime directory went with it */
    bool ready;          /* it had got through its start-up */
    bool ends_on_exit;   /* its exit code is its outcome */
    bool resumable;      /* a new launch could go on from here */
    const char *policy;  /* permanent, transient or temporary */
    int recent_restarts; /* within RESTART_WINDOW */
    const char *words;   /* the last that it printed */
};

#define RESTART_WINDOW (5 * MINUTE)

struct verdict {
    bool restart;
    enum state state; /* of an unfinished prompt, unless it is restarted */
    const char *reason;
    char *message; /* the caller's to free */
};

struct verdict verdict_judge(const struct departure *departure);
