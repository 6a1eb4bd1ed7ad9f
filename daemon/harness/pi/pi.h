/*
 * pi. Its extension, etc/shims/pi/, takes the prompts, adds the role, enforces the permissions and writes the
 * journal, so only the launch is left to do here.
 */
#pragma once

#include "daemon/harness/harness.h"

extern const struct harness pi_harness;
