/* What a tree and its branch hold that exists nowhere else. */
#pragma once

#include "daemon/git/snapshot.h"

struct survey {
    const char *tip;          /* of the branch, or NULL if there is none */
    const char *head;         /* what is checked out; without a tree, the tip or else the base */
    const char *files;        /* the tree object of everything: committed, modified and untracked */
    const char *since;        /* the commit to compare that with: the base, or what has been merged since */
    const char *unfinished;   /* "rebase" and so on, or NULL */
    struct snapshot snapshot; /* if the tree is present */
    GPtrArray *commits;       /* unmerged, as "HASH SUBJECT" */
    GPtrArray *strays;        /* commits that only the tree refers to */
    GPtrArray *uncommitted;   /* paths */
    GPtrArray *nested;        /* paths of nested repositories with work of their own */
};

/* Also sets the record's `changes`. */
struct survey survey_take(void);
bool nested_has_work(const char *dir);
/* The ignored files made or changed since set-up, nested repositories included. */
GPtrArray *survey_ignored(const struct survey *survey);
/* Whether a branch other than the tree's, a tag, a remote branch or a rescue ref has this commit. */
bool is_held_elsewhere(const char *commit);
