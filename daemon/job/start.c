/* Starting a job at most once. */
#include "daemon/job/job.h"

#include "common/duration.h"
#include "daemon/job/id.h"
#include "daemon/job/monitor.h"
#include "daemon/store/keys.h"
#include "daemon/store/store.h"

static const char *method_of(bool exec)
{
    return exec ? "job.exec" : "job.start";
}

static void remember(struct task *task, bool started)
{
    g_autoptr(json_object) memo = job_identity(task->host, task->id);
    json_set_bool(memo, "started", started);
    keys_remember(method_of(job_id_is_exec(task->id)), json_str(task->params, "key"), memo);
}

static void on_started(struct task *task, const struct shell_outcome *outcome)
{
    if (outcome->error && outcome->in_doubt) {
        task_refuse(task, error_code(outcome->error), "%s; the job may have started, as %s:%s",
                    outcome->error->message, task->host, task->id);
        return;
    }
    if (outcome->answer.job) {
        remember(task, true);
        if (!job_id_is_exec(task->id))
            monitor_observe(outcome->answer.job, true, task->params);
    }
    if (monitor_accept(task, outcome))
        task_finish(task, job_identity(task->host, task->id));
}

static char *new_id(bool sudo, bool exec)
{
    static int64_t last;
    last = MAX(now_ms(), last + 1);
    return job_id_new(last, sudo, exec);
}

static void start(struct task *task, bool exec)
{
    g_autoptr(json_object) memo = keys_recall(method_of(exec), json_str(task->params, "key"));
    if (json_flag(memo, "started")) {
        task_finish(task, job_identity(json_str(memo, "host"), json_str(memo, "id")));
        return;
    }
    if (memo && !json_is(memo, "host", task->host)) {
        task_refuse(task, ERR_USAGE, "this key has been used for a job on %s", json_str(memo, "host"));
        return;
    }
    g_autofree char *id =
        memo ? g_strdup(json_str(memo, "id")) : new_id(json_flag(task->params, "sudo"), exec);
    task_set_id(task, id);

    bool local = g_str_equal(task->host, HOST_LOCAL), sudo = job_id_is_sudo(id);
    g_auto(GStrv) argv = json_to_strv(json_get(task->params, "command"));
    g_auto(GStrv) env = json_to_strv(json_get(task->params, "env"));
    struct job_spec spec = {id,  json_str(task->params, "name"), json_str(task->params, "cwd"), argv,
                            env, .login_path = !local || sudo};
    g_autoptr(GError) error = NULL;
    g_autofree char *request = request_start(&spec, &error);
    /* The id is stored before the host hears of it, so that a repeat cannot choose another. */
    if (request)
        remember(task, false);
    if (!request || !store_commit(&error)) {
        task_fail(task, error);
        return;
    }
    /* A shell of its own gives a local job the client's environment, and has sudo judge each start anew. */
    struct shell *shell =
        local || sudo ? shell_new_starter(task->host, sudo, json_get(task->params, "environ")) : task->shell;
    task_ask_on(task, shell, g_steal_pointer(&request), on_started);
}

void job_start(struct task *task)
{
    start(task, false);
}

void job_start_exec(struct task *task)
{
    start(task, true);
}
