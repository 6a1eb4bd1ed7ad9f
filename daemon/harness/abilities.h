/* The names of what a harness can honour. */
#pragma once

#include "daemon/harness/harness.h"

/* The ability that a mode of `permissions` needs; 0 for NULL. */
unsigned permission_ability(const char *mode);
/* An array of words, such as "model" and "read-only". */
json_object *abilities_describe(unsigned abilities);
