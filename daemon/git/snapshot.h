/* Reads a checkout's files into git objects through a temporary index. The checkout is left as it was. */
#pragma once

#include "daemon/git/git.h"

struct snapshot {
    const char *head;      /* NULL before the first commit */
    const char *committed; /* the tree of `head`, or the empty one */
    const char *staged;    /* the index as a tree; NULL if it has conflicts */
    const char *files;     /* a tree of the tracked and untracked files, less those that set-up left */
    GPtrArray *nested;     /* the paths of submodules and other repositories in it that are not empty */
    struct place place;    /* with the index that `files` was written from */
};

struct snapshot snapshot_take(const char *dir);
/* The same place with a copy of its index, which is deleted at exit. */
struct place scratch_index(struct place place);
/* The directories, at any depth, that a snapshot lacks because we may not read them. None is ignored. */
GPtrArray *unreadable_directories(const char *dir);

/*
 * The baseline is what set-up left in the tree that git does not hold: untracked files, by size and time, and
 * the commits of nested repositories. It can be made again, so it is not anybody's work.
 */
void baseline_save(void);
void baseline_load(void);
/* Of a checkout: its ignored files, and if it is nested the commits that no remote has, less the baseline. */
GPtrArray *new_ignored_files(const char *dir, GPtrArray *nested);
GPtrArray *new_nested_commits(const char *dir);
bool is_checkout(const char *dir);
