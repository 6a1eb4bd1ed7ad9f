/*
 * What is said to a host's shell and what it answers, without any I/O. The shell's side is in scripts/.
 * Every value travels as a parameter, quoted once. Ids must have been checked.
 */
#pragma once

#include "common/json.h"

struct job_spec {
    const char *id, *name;
    const char *cwd; /* absolute, or from the home directory; NULL is that */
    char **argv;     /* one word is a shell line */
    char **env;      /* NAME=value, or NULL */
    bool login_path;
};

/* Defines the requests in a new shell. With a NULL `home` that is the account's own. */
char *request_greet(const char *home);
char *request_check_sudo(bool starting, const char *password);
/* NULL if the command or the environment cannot be run. */
char *request_start(const struct job_spec *spec, GError **error);
char *request_state(const char *id); /* a status without the output */
char *request_status(const char *id);
/* At least `length` bytes, if there are as many, from `from`, but from no earlier than `window` before the
 * end unless that is 0. */
char *request_read(const char *id, int64_t from, size_t length, size_t window);
char *request_watch(const char *id);
char *request_stop(const char *id, const char *signal);
char *request_remove(const char *id, bool force);
char *request_list(bool sudo, int64_t retention, bool remove);

/* Whatever a reply held. */
struct host_answer {
    json_object *jobs;    /* by id, as clients see them; the state may also be "foreign", with a `node` */
    json_object *job;     /* the last of them */
    json_object *expired; /* ids */
    char *sudo;           /* "needless", "free" or "password" from a check; "used" from a listing */
    bool signalled;
    int64_t size, start; /* of the output, and of `bytes` in it */
    const char *bytes;   /* in the reply */
    size_t length;
};

void host_answer_parse(const char *host, const char *reply, size_t length, struct host_answer *answer);
void host_answer_clear(struct host_answer *answer);
/* The message, on one line, in the reply to a request that failed. */
char *host_refusal_parse(const char *reply, size_t length);

typedef struct host_answer host_answer_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(host_answer_t, host_answer_clear)
