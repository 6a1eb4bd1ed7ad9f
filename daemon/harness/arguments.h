/* What harnesses share in turning a spec into their programs' arguments. */
#pragma once

#include "common/json.h"

/* Adds `flag` and `value`, unless that is NULL. */
void add_option(GStrvBuilder *argv, const char *flag, const char *value);
/*
 * The program's word for the spec's `permissions`, or NULL. `words` are for read-only, ask, edit and bypass.
 */
const char *permissions_word(json_object *spec, const char *const words[4]);
/* "PROVIDER/MODEL", or the model alone, or NULL. */
char *qualified_model(json_object *spec);
