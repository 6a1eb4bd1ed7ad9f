/*
 * Config dirs. A profile is data that says where a program keeps its settings and what lies there. From it,
 * one routine gives an agent the directory that `config_dir` and `config_mode` ask for:
 *
 *   layer    agents/ID/home is made from the user's own directory (the base) and `config_dir` (the overlay)
 *   replace  the program is pointed at `config_dir`; with `always`, that is the base of agents/ID/home
 *
 * Neither source is written to, except by credentials.h. What the program adds to agents/ID/home, such as its
 * sessions, stays until the agent is removed. Entries that no part names come from the overlay alone.
 */
#pragma once

#include "daemon/harness/harness.h"

enum part_kind {
    PART_MERGED, /* JSON, with or without comments, or YAML if so named: merged deeply, arrays taken whole */
    PART_UNITED, /* a directory with links to the entries of both */
    PART_OUTLINED,   /* a directory with empty ones named as in the base's, where a name is a setting */
    PART_LINKED,     /* a link to the overlay's, or else the base's */
    PART_COPIED,     /* the same as a copy, for a file that the program writes to */
    PART_STACKED,    /* the program merges it: copies of the base's, and of the overlay's as `stacked_as` */
    PART_CREDENTIAL, /* linked, and handed back if the program puts a file in the link's place */
};

struct part {
    const char *name;
    enum part_kind kind;
    bool once;    /* the program keeps state in it, so later launches leave it alone */
    bool in_home; /* while `variable` is unset, the base's is in the home directory itself */
    const char *stacked_as;
    /* PART_MERGED: adds the harness's own settings to the result. */
    bool (*amend)(struct session *session, struct launch *launch, json_object *settings, GError **error);
};

struct profile {
    const char *variable; /* that redirects the program; it may be HOME */
    const char *base;     /* what it stands for when unset, relative to the home directory; "" for that */
    /*
     * The config dir is this entry of what `variable` names. The other entries are linked, so that a
     * redirected HOME still has git's identity, keys and caches.
     */
    const char *subdir;
    bool always;              /* the program has no other way to take our hooks */
    const struct part *parts; /* ends with {0} */
};

/* Whether an agent with these settings has a directory made for it. */
bool profile_is_built(const struct profile *profile, json_object *spec);
/* Before each launch, ahead of the harness's `setup`: makes the directory and sets the variable. */
bool profile_apply(const struct profile *profile, struct session *session, struct launch *launch,
                   GError **error);
/* Once the program has closed: removes the settings that a launch makes anew, since they may hold keys. */
void profile_tidy(const struct profile *profile, const struct session *session);
/* A path in the directory that is made. `name` may be NULL. */
char *profile_file(const struct profile *profile, const struct session *session, const char *name);
