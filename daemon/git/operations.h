/* The operations, as daemon/worktree/worktree.h describes them. */
#pragma once

#include "daemon/git/survey.h"

void op_plan(void);
void op_left_out(void);
void op_make(void);
void op_merge(void);
void op_tidy(void);
void op_check(void);
void op_remove(void);
void op_restore(void);

/* Saves all that the survey found under the tree's rescue ref, and says so. */
void rescue(const struct survey *survey);

/* The checkout that the request's `cwd` is in, or NULL if it is in none. */
const char *client_checkout(void);
