/* How states, ids and figures read, the same in every front end. No I/O. */
#pragma once

#include "ctl/render/output.h"

enum {
    EXIT_BLOCKED = 3,
    EXIT_STOPPED = 4,
    EXIT_LOST = 5,
    EXIT_MISSING = 6,
    EXIT_UNREACHABLE = 7,
    EXIT_PENDING = 124,
};

struct state {
    const char *name;
    enum style style;
    int exit_status;
};

/* In the order in which a summary names them; ends with `{0}`, which also stands for an unknown state. */
extern const struct state states[];
const struct state *state_find(const char *name);
/* That of a state, but red for a job that has failed. */
enum style format_job_style(const char *state, int64_t exit_code);
/* Of two exit statuses, the one that a command on several REFs reports. */
int state_worse_status(int a, int b);

/* A short text that needs no freeing. It lasts until the end of the expression, unless it is assigned. */
struct word {
    char text[320];
};

/* An agent's first eight digits, or a job's whole reference. */
struct word format_id(const char *id);
/* "31%", or "62k" if the window is unknown, or nothing. */
struct word format_context(int64_t tokens, int64_t window);
/* "45s" or "2m". */
struct word format_age(int64_t ms);
/* "512" or "1.5M", of bytes. */
struct word format_size(int64_t bytes);
/* What stands beside a state: its reason, or else the tool that is running. NULL for nothing. */
const char *format_doing(const char *state, const char *reason, const char *tool);

/* The columns that valid, plain text takes. */
size_t format_width(const char *text);
/* A copy that is at most `width` columns wide, with an ellipsis where it was cut. */
char *format_fit(const char *text, size_t width);
