/*
 * One role file: optional front matter, then instructions. The agent files of Claude Code and pi read as they
 * are: their keys become ours, and one that restricts the agent is never dropped in silence.
 */
#pragma once

#include "common/json.h"

enum role_origin {
    ORIGIN_PROJECT, /* came with a repository, so it is not trusted */
    ORIGIN_USER,
    ORIGIN_PACKAGED,
};

struct role {
    char *id;
    char *path;
    enum role_origin origin;
    char *name;            /* from the front matter: a second name to find it by */
    char *description;     /* one line, or NULL */
    char *instructions;    /* or NULL */
    json_object *settings; /* of role_settings, less name and description */
    json_object *warnings; /* an array of strings */
    GError *error;         /* why it cannot be used, or NULL */
};

/* A role that is named after its file, and not read yet. */
struct role *role_new(const char *path, enum role_origin origin);
/* Fills in the role, or sets its `error`. `text` is as document_read gives it. */
void role_parse(struct role *role, const char *text);
void role_free(struct role *role);

typedef struct role role_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(role_t, role_free)
