/*
 * opencode. Two plugins, in etc/shims/opencode, do the work: one applies the settings and the other reports.
 */
#pragma once

#include "daemon/harness/harness.h"

extern const struct harness opencode_harness;
