/*
 * Commits for the user's history, on the terms of `git commit`: under their name, and subject to their hooks
 * unless the request has `no_verify`. No ref moves. A refusal ends the process.
 */
#pragma once

#include "daemon/git/snapshot.h"

/* After the commit-msg hook, which may change the message. */
const char *commit_checked(struct place place, const char *files, GPtrArray *parents, const char *message);
/* After the pre-commit hook too, which finds the snapshot's files staged, and may change them. */
const char *commit_snapshot(const struct snapshot *snapshot, const char *parent, const char *message);
