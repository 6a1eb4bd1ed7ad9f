/* A host's settings, as the ssh program resolves them, and whether libssh would honour them all. */
#pragma once

#include "common/error.h"

struct settings {
    char **lines;    /* of `ssh -G`: a lower-case key, a space and a value */
    char **defaults; /* the same without any configuration file */
};

/* `config` is a file for `ssh -F`, or NULL. */
bool settings_load(struct settings *settings, const char *host, const char *config);
void settings_clear(struct settings *settings);

/* The first value of `key`, or "". */
const char *settings_get(const struct settings *settings, const char *key);
bool settings_is_default(const struct settings *settings, const char *key);
/* The words of all its values, with a leading ~ expanded as ssh does. */
char **settings_words(const struct settings *settings, const char *key);

bool settings_suit_libssh(const struct settings *settings);
