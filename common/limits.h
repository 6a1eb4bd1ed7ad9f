/* The limits that the manual states. */
#pragma once

#include <stddef.h>

#define MIB ((size_t)1 << 20)

#define LIMIT_PROMPT (1 * MIB)
#define LIMIT_REQUEST (8 * MIB)
#define LIMIT_REQUEST_DEPTH 64
#define LIMIT_CONFIG_FILE (1 * MIB)
#define LIMIT_SESSION_LINE (64 * MIB)
#define LIMIT_SESSION_DEPTH 512
#define LIMIT_TAIL (8 * MIB)
#define LIMIT_PAGE (1 * MIB)
