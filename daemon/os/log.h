/* The daemon's log, on standard error. Prompts and environments never go here. */
#pragma once

#include <glib.h>
#include <syslog.h>

#define log_error(...) log_line(LOG_ERR, __VA_ARGS__)
#define log_warning(...) log_line(LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_line(LOG_INFO, __VA_ARGS__)

/* A line that repeats the one before it is dropped, so a retry loop cannot fill the disk. */
void log_line(int priority, const char *format, ...) G_GNUC_PRINTF(2, 3);
