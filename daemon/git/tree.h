/*
 * The worktree that the request is about. Beside its record, it has notes on disk:
 *   making    while it is being made. Nobody has worked in such a tree, so whoever finds one undoes it
 *   baseline  what set-up left in it that git does not track
 *   message   a commit's, while the commit-msg hook looks at it
 *   trash     the directory itself, between leaving its path in one step and being deleted
 */
#pragma once

#include "daemon/git/git.h"

enum presence {
    TREE_ABSENT,
    TREE_PRESENT,
    TREE_FOREIGN, /* something is at its path, but not a worktree of its repository */
};

extern struct tree {
    const char *id, *name, *path, *branch, *base, *start;
    const char *ref;   /* of the branch */
    const char *admin; /* its directory under .git/worktrees, which outlasts a deletion by hand; or NULL */
    bool lasting;
    enum presence presence;
    struct place repo; /* the common git directory, which is also the name of the repository's lock */
    struct place here;
} tree;

/* Locks the request's tree for the life of the process, and clears up after an operation that was killed. */
void tree_open(bool to_remove);
/* Dies unless the repository is there, and the tree is either absent or its own. */
void tree_require_sound(void);
/* Looks again at what is on disk. */
void tree_locate(void);

const char *tree_field(const char *key);
/* Changes the record. */
void tree_update(const char *key, json_object *value);
void tree_set_base(const char *commit, bool is_private);
/* With no branch to hold it, git may have pruned the base. HEAD then takes its place. */
void tree_check_base(void);

const char *tree_note(const char *kind);
void tree_write_note(const char *kind, const GString *content);

/* Deletes the directory and git's record of it, whatever they hold. The branch stays. */
void tree_delete(void);
/* Deletes a tree that has the note `making`, and the branch if that was made for it. */
void tree_unmake(void);
