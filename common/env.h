/* Environments, as vectors of "NAME=value". */
#pragma once

#include "common/json.h"

/*
 * A client's umask travels in its environment, as this variable, and so reaches whatever is started there.
 * No program gets to see it.
 */
#define ENV_UMASK "SUBAGENT_UMASK"
/* Removes it from `*env`, and returns it, or -1 if there was none. */
int env_take_umask(char ***env);
/* The same, and makes it this process's. */
void env_adopt_umask(char ***env);

/* A copy without the markers of an enclosing agent, tmux, shell or systemd unit. */
char **env_without_markers(char *const *env);
/* Points `name` into an agent's directory in such a way that env_without_markers undoes it. Takes `env`. */
char **env_redirect(char **env, const char *name, const char *value);
/* Applies each "NAME=value" of `changes`, which may be NULL. Takes `env` and returns it. */
char **env_apply(char **env, char *const *changes);
/* HOME and PATH, or what stands in for one that is unset. */
const char *env_home(char *const *env);
const char *env_path(char *const *env);
/* The absolute path of `program` by the PATH in `env`, relative to `cwd`. The error names that PATH. */
char *env_find_program(char *const *env, const char *cwd, const char *program, GError **error);
/* Without its markers: the array `given` in a request, or our own environment if that is NULL. */
char **env_of_client(json_object *given);
