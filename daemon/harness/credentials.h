/*
 * The credential files that are linked into an agent's config dir. A program that refreshes a token by rename
 * replaces the link, and may hold the only copy that still works. Settling writes that file to the link's
 * source, and restores the link. If the source has changed as well, the newer file takes its place and the
 * older is kept beside it. Any step can be repeated after a crash.
 */
#pragma once

#include "common/json.h"

#include <event2/event.h>

struct credentials;

/* An empty list for the agent in `dir`, and the one that was last saved there. */
struct credentials *credentials_new(const char *dir);
struct credentials *credentials_load(const char *dir);
void credentials_free(struct credentials *credentials);
typedef struct credentials credentials_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(credentials_t, credentials_free)

/* `source` need not exist: a first login then goes there. */
void credentials_add(struct credentials *credentials, const char *link, const char *source);
bool credentials_save(struct credentials *credentials, GError **error);

/* Whether `path` is a file, and no link, that holds no login. */
bool credentials_are_blank(const char *path);

/* Activates `wake` whenever a link is replaced. */
void credentials_watch(struct credentials *credentials, struct event *wake);
/*
 * Appends to `news` a line for each thing that the user should know. After a failure the file is still there.
 */
bool credentials_settle(struct credentials *credentials, GString *news, GError **error);
