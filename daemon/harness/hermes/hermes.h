/* Hermes Agent. Its plugin, etc/shims/hermes, takes the prompts and writes the reports itself. */
#pragma once

#include "daemon/harness/harness.h"

extern const struct harness hermes_harness;
