/* Looking at one job, waiting for it, and ending it. */
#include "daemon/job/job.h"

#include "common/duration.h"
#include "daemon/job/cache.h"
#include "daemon/job/monitor.h"

#define STOP_PATIENCE (2 * SECOND)

static void finish_stop(struct task *task, json_object *job)
{
    if (json_is(job, "state", "missing")) {
        task_refuse_missing(task);
        return;
    }
    g_autofree char *note = NULL;
    if (!json_flag(task->result, "signalled"))
        note = g_strdup_printf("nothing was signalled: %s is already %s", json_str(job, "ref"),
                               json_str(job, "state"));
    else if (json_is(job, "state", "running"))
        note =
            g_strdup_printf("%s got the signal and is still running%s", json_str(job, "ref"),
                            json_is(task->params, "signal", "KILL") ? "" : "; to end it, use --signal KILL");
    json_set_str(task->result, "note", note);
    json_set(task->result, "job", json_object_get(job));
    task_finish(task, json_object_get(task->result));
}

/* A task that has a result by now is a stop. */
static void on_status(struct task *task, const struct shell_outcome *outcome)
{
    json_object *job = monitor_accept(task, outcome);
    if (!job)
        return;
    if (!json_get(job, "output_tail"))
        json_set(job, "output_tail", NULL);
    if (task->result)
        finish_stop(task, job);
    else
        task_finish(task, json_object_get(job));
}

void job_status(struct task *task)
{
    task_ask(task, request_status(task->id), on_status);
}

static void on_wait(struct task *task, const struct shell_outcome *outcome)
{
    if (json_is(outcome->answer.job, "state", "running") && !task_is_overdue(task)) {
        if (monitor_accept(task, outcome))
            task_sleep(task, -1, job_wait);
        return;
    }
    /* An exit code is final, so it needs no host. */
    g_autoptr(json_object) known =
        outcome->transient && !task->result ? cache_get(task->host, task->id) : NULL;
    if (json_is(known, "state", "finished")) {
        json_set(known, "output_tail", NULL);
        task_finish(task, g_steal_pointer(&known));
    } else if (!task_outlast(task, outcome, job_wait)) {
        on_status(task, outcome);
    }
}

void job_wait(struct task *task)
{
    /* An exec goes on to read all of its output. */
    task_ask(task, (job_exec_is_active(task->id) ? request_state : request_status)(task->id), on_wait);
}

static void on_stop(struct task *task, const struct shell_outcome *outcome)
{
    if (outcome->error) {
        task_fail(task, outcome->error);
        return;
    }
    task->result = json_object_new_object();
    json_set_bool(task->result, "signalled", outcome->answer.signalled);
    task->deadline = now_ms() + STOP_PATIENCE;
    job_wait(task);
}

void job_stop(struct task *task)
{
    task_ask(task, request_stop(task->id, json_is(task->params, "signal", "KILL") ? "KILL" : "TERM"),
             on_stop);
}

static void finish_removal(struct task *task, const char *note)
{
    monitor_forget(task->host, task->id);
    cache_commit();
    json_object *result = json_object_new_object();
    json_set_str(result, "note", note);
    task_finish(task, result);
}

static void on_remove(struct task *task, const struct shell_outcome *outcome)
{
    bool force = json_flag(task->params, "force"), known = cache_has(task->host, task->id);
    if (force && known && outcome->error && error_code(outcome->error) == ERR_UNREACHABLE) {
        g_autofree char *note = g_strdup_printf("%s:%s is forgotten here, but was not stopped or removed: %s",
                                                task->host, task->id, outcome->error->message);
        finish_removal(task, note);
        return;
    }
    json_object *job = force && outcome->answer.job ? outcome->answer.job : monitor_accept(task, outcome);
    if (!job)
        return;
    g_autofree char *note = json_is(job, "state", "foreign")
                                ? g_strdup_printf("%s was not stopped, and may still be running on %s",
                                                  task->id, json_str(job, "node"))
                                : NULL;
    if (json_is(job, "state", "running") && !force)
        task_refuse(task, ERR_REFUSED, "%s is still running; stop it first, or use --force",
                    json_str(job, "ref"));
    else if (json_is(job, "state", "missing") && !known)
        task_refuse_missing(task);
    else
        finish_removal(task, note);
}

void job_remove(struct task *task)
{
    task_ask(task, request_remove(task->id, json_flag(task->params, "force")), on_remove);
}
