/*
 * Recognises shell command lines that only read, for programs that have no sandbox to hold a read-only agent.
 * It knows plain words, quotes, pipes and lists, and a few programs. Anything else counts as writing.
 */
#pragma once

#include "common/error.h"

/* The error tells a model what it may run instead. */
bool command_only_reads(const char *line, GError **error);
