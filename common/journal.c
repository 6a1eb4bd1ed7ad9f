#include "common/journal.h"

#include "common/duration.h"
#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static bool append_line(int fd, const GString *line)
{
    /* `line` starts with a spare newline, which closes a record that a killed writer left unfinished. */
    off_t end = lseek(fd, 0, SEEK_END);
    char last = '\n';
    if (end > 0 && pread(fd, &last, 1, end - 1) < 0)
        return false;
    size_t spare = last == '\n';
    return fd_write_patiently(fd, line->str + spare, line->len - spare);
}

bool journal_append(const char *dir, int64_t launch, const char *event, json_object *record, GError **error)
{
    g_autofree char *path = g_build_filename(dir, JOURNAL_FILE, NULL);
    auto_fd int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) < 0)
        return fail_errno(error, "cannot open %s", path);

    json_set_str(record, "event", event);
    json_set_int(record, "launch", launch);
    json_set_int(record, "time", now_ms());
    g_autoptr(GString) line = g_string_new("\n");
    g_string_append(line, json_text(record));
    g_string_append_c(line, '\n');
    return append_line(fd, line) || fail_errno(error, "cannot write %s", path);
}

bool journal_report(const char *event, json_object *record, GError **error)
{
    const char *dir = g_getenv("SUBAGENT_RUNTIME"), *launch = g_getenv("SUBAGENT_LAUNCH");
    if (!dir || !launch)
        return fail(error, ERR_USAGE, "not inside an agent: SUBAGENT_RUNTIME or SUBAGENT_LAUNCH is not set");
    return journal_append(dir, g_ascii_strtoll(launch, NULL, 10), event, record, error);
}
