/*
 * The text that `logs` shows: the conversation, or the output of a program whose exit is its outcome. Entries
 * are written at the offset that commits with them, so reading the same evidence twice does not repeat them.
 */
#pragma once

#include "daemon/agent/agent.h"

#define LOG_FILE "log"

void transcript_add(struct agent *agent, const char *speaker, const char *text);
/* Goes to the daemon's log too. */
void transcript_warn(struct agent *agent, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool transcript_flush(struct agent *agent, GError **error);

/* The file to which the runner copies the program's output, or NULL if that only goes to the pane. */
char *transcript_output_file(const struct agent *agent);
/* The rolling tail of this launch's output. */
char *transcript_output(const struct agent *agent);
/* The whole lines among the last `bytes` bytes of a file after offset `from`. */
char *transcript_end(const char *path, int64_t from, int64_t bytes);
