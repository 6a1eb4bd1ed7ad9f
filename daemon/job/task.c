#include "daemon/job/task.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/job/cache.h"
#include "daemon/job/id.h"
#include "daemon/os/loop.h"

static void on_wake(evutil_socket_t fd, short what, void *data)
{
    struct task *task = data;
    task_step_fn *step = task->on_wake;
    task->on_wake = NULL;
    event_del(task->wake);
    shell_forget(task->shell, task->wake);
    step(task);
}

struct task *task_new(const char *host, const char *id, json_object *params, task_done_fn *done, void *data)
{
    struct task *task = g_new(struct task, 1);
    *task = (struct task){.host = g_strdup(host),
                          .params = json_object_get(params),
                          .done = done,
                          .data = data,
                          .wake = evtimer_new(loop_base(), on_wake, task)};
    task_set_id(task, id);
    return task;
}

void task_set_id(struct task *task, const char *id)
{
    text_set(&task->id, id);
    task->shell = shell_get(task->host, id && job_id_is_sudo(id), json_get(task->params, "environ"));
}

static void task_free(struct task *task)
{
    shell_forget(task->shell, task->wake);
    event_free(task->wake);
    json_object_put(task->params);
    json_object_put(task->result);
    g_free(task->host);
    g_free(task->id);
    g_free(task);
}

void task_cancel(void *data)
{
    struct task *task = data;
    task->done = NULL;
    if (task->on_cancel)
        task->on_cancel(task);
    else if (task->on_wake)
        task_free(task);
}

static void on_reply(const struct shell_outcome *outcome, void *data)
{
    struct task *task = data;
    task->on_reply(task, outcome);
}

void task_ask_on(struct task *task, struct shell *shell, char *request, task_reply_fn *reply)
{
    task->on_reply = reply;
    shell_ask(shell, request, json_str(task->params, "password"), on_reply, task);
}

void task_ask(struct task *task, char *request, task_reply_fn *reply)
{
    task_ask_on(task, task->shell, request, reply);
}

void task_delay(struct task *task, int64_t ms, task_step_fn *step)
{
    task->on_wake = step;
    timer_set(task->wake, ms);
}

static void sleep_on(struct task *task, const char *id, int64_t ms, task_step_fn *step)
{
    if (!task->done) {
        task_free(task);
        return;
    }
    int64_t left = MAX(task->deadline - now_ms(), 0);
    if (task->deadline && (ms < 0 || left < ms))
        ms = left;
    if (ms >= 0)
        timer_set(task->wake, ms);
    task->on_wake = step;
    shell_await(task->shell, id, json_str(task->params, "password"), !task->background, task->wake);
}

void task_sleep(struct task *task, int64_t ms, task_step_fn *step)
{
    sleep_on(task, task->id, ms, step);
}

bool task_outlast(struct task *task, const struct shell_outcome *outcome, task_step_fn *step)
{
    if (!outcome->transient || task_is_overdue(task) ||
        !(job_id_is_exec(task->id) || cache_has(task->host, task->id)))
        return false;
    sleep_on(task, NULL, -1, step);
    return true;
}

bool task_is_overdue(const struct task *task)
{
    return task->deadline && now_ms() >= task->deadline;
}

void task_finish(struct task *task, json_object *result)
{
    if (task->done)
        task->done(result, NULL, task->data);
    json_object_put(result);
    task_free(task);
}

void task_fail(struct task *task, const GError *error)
{
    if (task->done)
        task->done(NULL, error, task->data);
    task_free(task);
}

void task_refuse(struct task *task, enum error_code code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autoptr(GError) error = g_error_new_valist(ERROR_DOMAIN, code, format, args);
    va_end(args);
    task_fail(task, error);
}

void task_refuse_missing(struct task *task)
{
    task_refuse(task, ERR_NOT_FOUND, "no job %s on %s", task->id, task->host);
}
