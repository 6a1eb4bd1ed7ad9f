/*
 * Git worktrees that the daemon made. Only a tree with a record here is ever touched. Operations on one tree
 * run in order, each in a process of daemon/git/, and any of them may be repeated after a crash.
 *
 * A record is a JSON object:
 *   id, name, title   what it was made for
 *   path, branch      where it is, whenever it exists
 *   lasting           the user named the branch, so neither goes by itself
 *   git_dir, repo     the repository's common git directory, and its main checkout
 *   source, target    the checkout that it was made from, and the branch there
 *   origin            the checkout whose trust it takes: `source`, unless that is one of these trees too
 *   start, base       the commit that it began at, and the one up to which it has been merged
 *   private_base      the base is in no history of the user's: uncommitted files, or commits since squashed
 *   last_merge        its `commit`, and the `base` and `private_base` before it, in case it is taken back
 *   present, changes  as last seen; `changes` is null when nothing is unmerged
 *
 * Operation  Arguments -> results. Any may add a `note` for the user.
 *   plan     id title cwd required branch base dirty -> tree (a new record, or empty), subdir, from_head
 *   left-out cwd                                        notes the uncommitted files that HEAD lacks
 *   make     dir copy setup                             makes the tree if it is absent, and `dir` in it
 *   survey                                              updates `changes`
 *   diff     format -> dir from to text truncated
 *   merge    cwd squash message no_verify -> into commit summary
 *   tidy                                                removes whatever of tree and branch holds nothing
 *   check                                               fails if `remove` would lose work
 *   remove   force -> rescue                            removes both, under `force` after saving the work
 *   restore  cwd id branch -> rescues branch            lists the rescue refs, or makes a branch of one
 */
#pragma once

#include "common/json.h"

/* The caller's reference, or NULL. */
json_object *worktree_at(const char *path);
/* The tree that this real path is in. */
json_object *worktree_around(const char *path);
/* Both are part of the open transaction. */
void worktree_save(json_object *record);
void worktree_forget(const char *id);

struct operation;

/* Called once, from the loop, after the record's changes are committed. `result` is NULL on failure. */
typedef void operation_fn(json_object *result, const GError *error, void *data);

struct operation_request {
    const char *name;
    const char *tree;       /* its id; NULL for plan, left-out and restore */
    json_object *arguments; /* taken; may be NULL */
    char *const *env;       /* for git and set-up; NULL for the daemon's own */
    const char *log;        /* the file that set-up's output is appended to, or NULL */
};

struct operation *worktree_run(const struct operation_request *request, operation_fn *on_done, void *data);
/* Kills a `make`, which then fails. The next operation on the tree clears up after it. */
void worktree_cancel(struct operation *operation);
