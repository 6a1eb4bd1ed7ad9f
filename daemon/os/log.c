#include "daemon/os/log.h"

#include "common/text.h"

#include <stdio.h>
#include <time.h>

void log_line(int priority, const char *format, ...)
{
    static char *previous;
    va_list args;
    va_start(args, format);
    g_autofree char *raw = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *line = text_summary(raw, 2000);
    if (g_strcmp0(line, previous) == 0)
        return;
    text_set(&previous, line);

    if (g_log_writer_is_journald(fileno(stderr))) {
        fprintf(stderr, "<%d>%s\n", priority, line);
        return;
    }
    char stamp[32];
    struct tm local;
    strftime(stamp, sizeof stamp, "%F %T", localtime_r(&(time_t){time(NULL)}, &local));
    const char *label = priority == LOG_ERR ? "error: " : priority == LOG_WARNING ? "warning: " : "";
    fprintf(stderr, "%s %s%s\n", stamp, label, line);
}
