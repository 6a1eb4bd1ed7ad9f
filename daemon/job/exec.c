/*
 * An exec is a job that one caller starts, waits for and reads, so it survives a lost link like any other.
 * The host keeps only the tail of its output, and its directory goes when the last page has been read.
 */
#include "daemon/job/job.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/os/loop.h"
#include "daemon/store/keys.h"
#include "daemon/store/store.h"

/* Under this name, a key holds how its command ended. */
#define ENDINGS "job.exec ending"

static GList *active; /* tasks */

bool job_exec_is_active(const char *id)
{
    for (GList *item = active; item; item = item->next)
        if (g_strcmp0(((struct task *)item->data)->id, id) == 0)
            return true;
    return false;
}

static struct task *subtask(struct task *task, task_done_fn *done)
{
    return task->subtask = task_new(task->host, task->id, task->params, done, task);
}

static void end(struct task *task, const GError *error)
{
    active = g_list_remove(active, task);
    if (error)
        task_fail(task, error);
    else
        task_finish(task, json_object_get(task->result));
}

static void on_killed(struct task *task, const struct shell_outcome *outcome)
{
    end(task, NULL);
}

static void kill_command(void *data)
{
    struct task *task = data;
    task_ask(task, request_remove(task->id, true), on_killed);
}

/*
 * The caller has gone, and the command goes with it; one that is still starting, once it has. The loop comes
 * first, so that a daemon that is itself ending leaves the command to the next one.
 */
static void abandon(struct task *task)
{
    if (!task->id)
        return;
    if (task->subtask)
        task_cancel(task->subtask);
    loop_defer(kill_command, task);
}

static void on_read(json_object *page, const GError *error, void *data)
{
    struct task *task = data;
    if (page) {
        keys_remember(ENDINGS, json_str(task->params, "key"), task->result);
        store_commit(NULL);
        json_object_object_foreach (page, key, value)
            json_set(task->result, key, json_object_get(value));
    }
    end(task, error);
}

/* For a repeated key, whose job has gone from the host. */
static void recall_ending(struct task *task)
{
    g_autoptr(json_object) ending = keys_recall(ENDINGS, json_str(task->params, "key"));
    g_autoptr(GError) error = NULL;
    if (!ending) {
        fail(&error, ERR_NOT_FOUND,
             "the command was started as %s, but was cancelled or removed, and has no result%s",
             json_str(task->result, "ref"),
             json_str(task->params, "key") ? "; to run it again, use a new key" : "");
        end(task, error);
        return;
    }
    json_object_put(task->result);
    task->result = json_load("{\"text\": \"\", \"cursor\": 0, \"dropped_bytes\": 0, \"more\": false, "
                             "\"ended\": true, \"size\": 0}");
    json_object_object_foreach (ending, key, value)
        json_set(task->result, key, json_object_get(value));
    json_set_str(task->result, "note",
                 "the command has run before, and this is its exit code; exec gives the output only once, "
                 "whereas run keeps it");
    end(task, NULL);
}

static void on_waited(json_object *job, const GError *error, void *data);

static void on_stopped(json_object *result, const GError *error, void *data)
{
    on_waited(json_get(result, "job"), error, data);
}

static void on_waited(json_object *job, const GError *error, void *data)
{
    struct task *task = data;
    if (error) {
        end(task, error);
    } else if (json_is(job, "state", "missing")) {
        recall_ending(task);
    } else if (json_is(job, "state", "running") && task->count < 2) {
        json_set_bool(task->result, "timed_out", true);
        json_set_str(task->params, "signal", task->count++ ? "KILL" : "TERM");
        job_stop(subtask(task, on_stopped));
    } else {
        json_set(task->result, "exit_code", json_object_get(json_get(job, "exit_code")));
        job_logs(subtask(task, on_read));
    }
}

static void on_started(json_object *started, const GError *error, void *data)
{
    struct task *task = data;
    task->subtask = NULL;
    if (error) {
        end(task, error);
        return;
    }
    text_set(&task->host, json_str(started, "host"));
    task_set_id(task, json_str(started, "id"));
    if (!task->done) {
        abandon(task);
        return;
    }
    json_set_str(task->result, "ref", json_str(started, "ref"));
    int64_t timeout = json_int(task->params, "timeout");
    struct task *wait = subtask(task, on_waited);
    wait->deadline = timeout ? now_ms() + timeout : 0;
    task_sleep(wait, -1, job_wait);
}

void job_exec(struct task *task)
{
    active = g_list_prepend(active, task);
    task->on_cancel = abandon;
    task->result = json_object_new_object();
    json_set_bool(task->result, "timed_out", false);
    job_start_exec(subtask(task, on_started));
}
