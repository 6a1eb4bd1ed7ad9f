/* The settings of a spawn, in tables that nest: each may be set wherever the one that includes it may. */
#pragma once

#include "common/schema.h"

extern const struct field general_settings[]; /* config.yaml, for every harness */
extern const struct field harness_settings[]; /* config.yaml, for one harness */
extern const struct field role_settings[];    /* a role */
extern const struct field setting_fields[];   /* the flags of spawn, as parameters */

/* From 0 for the narrowest, read-only, to 3 for bypass; -1 for anything else. */
int permission_rank(const char *mode);
