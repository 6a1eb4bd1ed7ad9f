/* Codex's `-c KEY=VALUE` arguments, whose values are TOML. */
#pragma once

#include <glib.h>
#include <stdbool.h>

void override(GStrvBuilder *argv, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Sets `key` to a string, unless that is NULL. */
void override_string(GStrvBuilder *argv, const char *key, const char *value);
/* `text` as a TOML string, with its quotes. */
char *toml_quote(const char *text);

/* Adds our hooks beside the user's, each with the hash that spares it Codex's review. The guard holds the
 * shell to commands that only read. */
void override_hooks(GStrvBuilder *argv, bool with_role, bool read_only, bool with_guard);
