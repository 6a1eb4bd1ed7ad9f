#include "daemon/agent/transcript.h"

#include "common/file.h"
#include "common/tail.h"
#include "common/text.h"
#include "daemon/os/log.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void transcript_add(struct agent *agent, const char *speaker, const char *text)
{
    if (agent->harness->ends_on_exit || text_is_blank(text))
        return;
    if (!agent->unlogged)
        agent->unlogged = g_string_new(NULL);
    g_string_append_printf(agent->unlogged, "[%s]%c", speaker, strchr(text, '\n') ? '\n' : ' ');
    g_string_append(agent->unlogged, text);
    g_string_append(agent->unlogged, g_str_has_suffix(text, "\n") ? "\n" : "\n\n");
}

void transcript_warn(struct agent *agent, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    log_warning("%.8s: %s", agent->rec.id, text);
    transcript_add(agent, "warning", text);
}

bool transcript_flush(struct agent *agent, GError **error)
{
    g_autoptr(GString) text = g_steal_pointer(&agent->unlogged);
    if (!text)
        return true;
    g_autofree char *path = agent_file(agent, LOG_FILE);
    /* While no program runs, others may have appended, as a set-up command does. */
    if (agent->saved.stage == STAGE_CLOSED)
        agent->rec.log_size = MAX(agent->rec.log_size, file_size(path));
    auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 && !g_file_test(agent->dir, G_FILE_TEST_IS_DIR))
        return true;
    if (fd < 0 || lseek(fd, agent->rec.log_size, SEEK_SET) < 0 || !fd_write(fd, text->str, text->len))
        return fail_errno(error, "cannot write %s", path);
    agent->rec.log_size += (int64_t)text->len;
    return true;
}

char *transcript_output_file(const struct agent *agent)
{
    if (agent->harness->ends_on_exit)
        return agent_file(agent, LOG_FILE);
    return agent_is_headless(agent) ? agent_file(agent, "output") : NULL;
}

static char *read_from(const char *path, int64_t from)
{
    GString *text = g_string_new(NULL);
    int64_t end = file_size(path);
    g_auto(tail_page_t) page = {.cursor = from, .more = from < end};
    while (page.more) {
        from = page.cursor;
        tail_page_clear(&page);
        if (!tail_read_file(path, from, end, 0, true, &page, NULL))
            return g_string_free(text, TRUE);
        g_string_append_len(text, page.text->str, (gssize)page.text->len);
    }
    return g_string_free(text, FALSE);
}

char *transcript_output(const struct agent *agent)
{
    g_autofree char *path = transcript_output_file(agent);
    return read_from(path, agent->rec.output_start);
}

char *transcript_end(const char *path, int64_t from, int64_t bytes)
{
    int64_t start = MAX(from, file_size(path) - bytes);
    g_autofree char *text = read_from(path, start);
    const char *newline = text && start > from ? strchr(text, '\n') : NULL;
    return g_strdup(newline && newline[1] ? newline + 1 : text);
}
