/*
 * What the daemon and the runner agree on. The runner is started as `runner AGENT_DIR LAUNCH_FILE`. It takes
 * the lock, reads the launch file and unlinks it; whoever unlinks that file first decides whether the program
 * starts.
 *
 * The launch file is JSON: `launch`, `argv`, `env`, `cwd`, and optionally the paths `input` and `output`.
 * The runner adds two records to the journal:
 *   start: `pid`; in a pane also `pane` and `server`
 *   exit:  `code` or `signal`; `cause` is "hangup" or "asked" if the runner ended the program
 *
 * `runner --strays AGENT_DIR LAUNCH` ends what is left of a launch whose runner was killed.
 */
#pragma once

#include <signal.h>

/* Held with fcntl for the runner's whole life, so F_GETLK tells whether it lives, and its pid. */
#define RUNNER_LOCK_FILE "lock"

/* Closing a pane makes tmux fork twice. After a program's own exit that waits, so that its result goes out
 * first. */
#define RUNNER_COURTESY_MS 5

/* SIGTERM ends the program with a grace period, and this signal without. */
#define RUNNER_KILL_SIGNAL SIGUSR1

/*
 * A daemon that an agent happened to start is that agent's descendant, as are its jobs and its tmux server.
 * They all carry this variable, set to the state directory, and the runner leaves them alone.
 */
#define RUNNER_SPARE_VARIABLE "SUBAGENT_SPARE"
