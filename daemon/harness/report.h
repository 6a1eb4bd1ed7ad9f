/*
 * What a harness tells the core. Shims and `subagentctl signal` write the same thing straight to the journal:
 * the record's `event` is the kind in lower case, and its other members have the names of the fields.
 * For a provider's error, a `failed` record has the HTTP `status`, or 0, and the reason follows from that.
 */
#pragma once

#include "common/json.h"

enum report_kind {
    REPORT_READY,     /* the program takes input */
    REPORT_SESSION,   /* `id` to resume by, and `path` of the session file; NULL for "as before" */
    REPORT_WATCH,     /* `path` of a file whose changes call for a probe */
    REPORT_ACCEPTED,  /* a prompt began, ours or a person's (`text`, if known), or a hold is over */
    REPORT_ENTRY,     /* `text` for the log; `name` is user, assistant, tool or error */
    REPORT_TURN,      /* one model response; `last` if it calls no tool */
    REPORT_TOOL,      /* `name` runs, on `text` */
    REPORT_TOOL_DONE, /* also ends a block */
    REPORT_USAGE,     /* the context's `tokens` and `window`, the model's `name`; 0 for "as before" */
    REPORT_BLOCKED,   /* `name` is permission, question, dialog or login; `text`; any reply file's `id` */
    REPORT_DIALOG,    /* one that only the screen describes; from every probe for as long as it shows */
    REPORT_UNBLOCKED, /* the request with this `id` is settled, or without one all are */
    REPORT_HOLD,      /* done with `text` but for background shells, which get two minutes at most */
    REPORT_DONE,      /* `text` is the answer */
    REPORT_FAILED,    /* `name` is the reason (model_error, auth, quota, ...); the provider's `text` */
    REPORT_STOPPED,   /* interrupted */
};

struct report {
    enum report_kind kind;
    const char *name, *text, *id, *path;
    int64_t tokens, window;
    bool last;
    /*
     * REPORT_BLOCKED: no dialog shows while the hook waits, so it gets an empty reply when a person attaches.
     */
    bool hidden;
    json_object *detail; /* REPORT_BLOCKED: kept for the harness's `answer` */
};

/* Fills `report` with pointers into a journal record, and returns false if that is of another kind. */
bool report_from_record(json_object *record, struct report *report);
