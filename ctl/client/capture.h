/* Runs other programs for what they print. One that takes over 20 seconds is killed. */
#pragma once

#include "common/json.h"

struct capture {
    GPid pid; /* 0 if it did not start */
    int out, err;
};

/* Several can run at once. Each must be finished. */
struct capture capture_start(const char *const *argv);
/* The output without its last newline. If the program failed, NULL with its own words as the error. */
char *capture_finish(struct capture running, GError **error);
char *capture(const char *const *argv, GError **error);

/* What `subagentd --inspect` says about the subject. No daemon is started or asked. */
json_object *capture_inspection(const char *subject, GError **error);
