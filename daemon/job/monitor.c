#include "daemon/job/monitor.h"

#include "daemon/job/cache.h"
#include "daemon/job/id.h"
#include "daemon/job/job.h"

/* Lets the reply that told of a job get to its client before a watcher competes with it. */
#define WATCH_DELAY 5

static GHashTable *waits; /* tasks, by the job's reference */

static void on_wait_over(json_object *job, const GError *error, void *ref)
{
    g_hash_table_remove(waits, ref);
}

static void stop_waiting(const char *ref)
{
    struct task *wait = g_hash_table_lookup(waits, ref);
    if (wait)
        task_cancel(wait);
    g_hash_table_remove(waits, ref);
}

static void watch(struct task *wait)
{
    task_sleep(wait, -1, job_wait);
    /* A password serves to open the link, and is not kept. */
    g_clear_pointer(&wait->params, json_object_put);
}

static void wait_for(json_object *job, json_object *params)
{
    if (g_hash_table_contains(waits, json_str(job, "ref")))
        return;
    char *ref = g_strdup(json_str(job, "ref"));
    struct task *wait = task_new(json_str(job, "host"), json_str(job, "id"), params, on_wait_over, ref);
    wait->background = true;
    g_hash_table_insert(waits, ref, wait);
    if (json_str(params, "password"))
        watch(wait);
    else
        task_delay(wait, WATCH_DELAY, watch);
}

void monitor_start(void)
{
    waits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(json_object) running = cache_running();
    JSON_EACH (job, running)
        wait_for(job, NULL);
}

void monitor_forget(const char *host, const char *id)
{
    g_autoptr(json_object) job = job_identity(host, id);
    stop_waiting(json_str(job, "ref"));
    cache_remove(host, id);
}

void monitor_observe(json_object *job, bool announce, json_object *params)
{
    if (json_is(job, "state", "missing") || json_is(job, "state", "foreign")) {
        monitor_forget(json_str(job, "host"), json_str(job, "id"));
        return;
    }
    cache_put(job, announce);
    if (json_is(job, "state", "running"))
        wait_for(job, params);
}

json_object *monitor_accept(struct task *task, const struct shell_outcome *outcome)
{
    json_object *job = json_get(outcome->answer.jobs, task->id);
    if (outcome->error) {
        task_fail(task, outcome->error);
        return NULL;
    }
    if (!job) {
        task_refuse(task, ERR_FAILED, "the shell on %s gave an answer that cannot be read", task->host);
        return NULL;
    }
    /* An exec is its caller's business, unless a listing has found it abandoned. */
    if (!job_id_is_exec(task->id) || cache_has(task->host, task->id))
        monitor_observe(job, false, task->params);
    cache_commit();
    if (!json_is(job, "state", "foreign"))
        return job;
    task_refuse(task, ERR_REFUSED,
                "job %s was started on %s, which shares its home directory with %s; ask that host", task->id,
                json_str(job, "node"), task->host);
    return NULL;
}
