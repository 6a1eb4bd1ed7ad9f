/* Reading a job's output a page at a time. What a reader is too late for stays on the host. */
#include "daemon/job/job.h"

#include "common/limits.h"
#include "common/tail.h"
#include "daemon/job/id.h"
#include "daemon/job/monitor.h"

/* No portable tool tells of a growing file, so a follower's task asks, less and less often. */
#define FIRST_PAUSE INT64_C(10)
#define LONGEST_PAUSE INT64_C(250)

/* Each page costs the host two processes, which would dominate smaller ones. */
#define EXACT_PAGE (4 * MIB)
#define LAST_EXEC_PAGE ((size_t)16 << 10)

static void read_page(struct task *task);

static size_t window(const struct task *task)
{
    return json_flag(task->params, "all") && !job_id_is_exec(task->id) ? 0 : LIMIT_TAIL;
}

/* NULL if the task has gone to sleep or failed. */
static json_object *accept_range(struct task *task, const struct shell_outcome *outcome, task_step_fn *retry)
{
    if (json_flag(task->params, "wait") && task_outlast(task, outcome, retry))
        return NULL;
    json_object *job = monitor_accept(task, outcome);
    if (!job || (outcome->answer.size >= 0 && !json_is(job, "state", "missing")))
        return job;
    task_refuse_missing(task);
    return NULL;
}

static bool is_exact(const struct task *task)
{
    return json_flag(task->params, "all") && json_flag(task->params, "raw");
}

static void skip_decoding(const struct host_answer *answer, size_t length, int64_t from,
                          struct tail_page *page)
{
    int64_t cursor = answer->start + (int64_t)length;
    *page = (struct tail_page){NULL, cursor, answer->start - from, cursor < answer->size};
}

static size_t page_size(const struct task *task)
{
    return is_exact(task) ? EXACT_PAGE : tail_page_size(json_int(task->params, "limit"));
}

/*
 * An exec's output is deleted after its last page, so that one is kept small enough for the client's socket
 * to take at once. It then arrives even if the daemon dies.
 */
static size_t page_length(const struct task *task, const struct host_answer *answer)
{
    size_t length = MIN(answer->length, page_size(task));
    bool is_last = job_id_is_exec(task->id) && answer->start + (int64_t)length >= answer->size;
    return is_last && length > LAST_EXEC_PAGE ? length - LAST_EXEC_PAGE / 2 : length;
}

static void on_page(struct task *task, const struct shell_outcome *outcome)
{
    json_object *job = accept_range(task, outcome, read_page);
    if (!job)
        return;
    const struct host_answer *answer = &outcome->answer;
    size_t length = page_length(task, answer);
    bool ended = !json_is(job, "state", "running");
    g_auto(tail_page_t) page = {0};
    if (is_exact(task))
        skip_decoding(answer, length, task->cursor, &page);
    else
        tail_decode(answer->bytes, length, task->cursor, answer->start, answer->size, ended, &page);
    if (page.cursor == task->cursor && !ended && json_flag(task->params, "wait")) {
        task->pause = CLAMP(task->pause * 3 / 2, FIRST_PAUSE, LONGEST_PAUSE);
        task_sleep(task, task->pause, read_page);
        return;
    }
    if (ended && !page.more && job_id_is_exec(task->id)) {
        shell_ask(task->shell, request_remove(task->id, false), NULL, NULL, NULL);
        monitor_forget(task->host, task->id);
    }

    json_object *result = json_object_new_object();
    json_set(result, "text",
             page.text ? json_object_new_string_len(page.text->str, (int)page.text->len)
                       : json_object_new_string_len(answer->bytes, (int)length));
    json_set_int(result, "cursor", page.cursor);
    json_set_int(result, "dropped_bytes", page.dropped);
    json_set_bool(result, "more", page.more);
    json_set_bool(result, "ended", ended);
    json_set_int(result, "size", answer->size);
    task_finish(task, result);
}

static void read_page(struct task *task)
{
    task_ask(task, request_read(task->id, task->cursor, page_size(task), window(task)), on_page);
}

/*
 * The search for the last lines goes backwards: `cursor` is the lowest offset seen so far, or -1, and `count`
 * the newlines still to find. The first block is small, since it nearly always has them all.
 */
#define FIRST_BLOCK ((size_t)32 << 10)

static void find_lines(struct task *task);

static void on_block(struct task *task, const struct shell_outcome *outcome)
{
    if (!accept_range(task, outcome, find_lines))
        return;
    const struct host_answer *answer = &outcome->answer;
    /* The last byte belongs to the last line, whether or not it is a newline. */
    int64_t end = task->cursor < 0 ? answer->size - 1 : task->cursor;
    int64_t first = MAX(tail_start(0, answer->size), json_int(task->params, "from"));
    size_t length = MIN(answer->length, (size_t)MAX(end - answer->start, 0));
    size_t found = task->count ? tail_find_lines(answer->bytes, length, &task->count) : answer->length;
    task->cursor = MAX(answer->start + (int64_t)found, first);
    (task->count && task->cursor > first ? find_lines : read_page)(task);
}

static void find_lines(struct task *task)
{
    int64_t from = MAX(task->cursor - (int64_t)LIMIT_PAGE, 0);
    task_ask(task,
             task->cursor < 0 ? request_read(task->id, 0, FIRST_BLOCK, FIRST_BLOCK)
                              : request_read(task->id, from, (size_t)(task->cursor - from), 0),
             on_block);
}

void job_logs(struct task *task)
{
    bool by_lines = json_get(task->params, "tail") != NULL;
    task->count = json_int(task->params, "tail");
    task->cursor = by_lines ? -1 : json_int(task->params, "from");
    (by_lines ? find_lines : read_page)(task);
}
