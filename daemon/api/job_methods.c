/* Methods about one job. */
#include "daemon/api/methods.h"

#include "common/env.h"
#include "daemon/agent/workspace.h"
#include "daemon/api/caller.h"
#include "daemon/api/refs.h"
#include "daemon/job/id.h"
#include "daemon/job/job.h"

static void reply(json_object *result, const GError *error, void *call)
{
    if (error)
        call_fail(call, error);
    else
        call_reply(call, json_object_get(result));
}

static void run(struct call *call, json_object *params, const char *host, const char *id, task_step_fn *step)
{
    struct task *task = task_new(host, id, params, reply, call);
    call_on_cancel(call, task_cancel, task);
    step(task);
}

static void run_on_job(struct call *call, json_object *params, task_step_fn *step)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) job = refs_find_job(json_str(params, "ref"), &error);
    if (job)
        run(call, params, json_str(job, "host"), json_str(job, "id"), step);
    else
        call_fail(call, error);
}

/* A command that runs in an agent's directory, which is held until the call ends. */
struct guest {
    struct call *call;
    task_step_fn *step;
    char *dir;
    struct task *task;
};

static void guest_free(struct guest *guest)
{
    if (guest->dir)
        workspace_leave(guest->dir);
    g_free(guest->dir);
    g_free(guest);
}

static void on_guest_done(json_object *result, const GError *error, void *data)
{
    struct guest *guest = data;
    reply(result, error, guest->call);
    guest_free(guest);
}

static void on_guest_cancelled(void *data)
{
    struct guest *guest = data;
    task_cancel(guest->task);
    guest_free(guest);
}

static void on_entered(const char *dir, const GError *error, void *data)
{
    struct guest *guest = data;
    guest->dir = g_strdup(dir);
    if (!dir || !call_connection(guest->call)) {
        on_guest_done(NULL, error, guest);
        return;
    }
    json_object *params = call_params(guest->call);
    g_autofree char *cwd =
        g_canonicalize_filename(json_str(params, "cwd") ? json_str(params, "cwd") : ".", dir);
    json_set_str(params, "cwd", cwd);
    guest->task = task_new(HOST_LOCAL, NULL, params, on_guest_done, guest);
    call_on_cancel(guest->call, on_guest_cancelled, guest);
    guest->step(guest->task);
}

static bool run_in_workspace(struct call *call, json_object *params, task_step_fn *step, GError **error)
{
    g_autoptr(agent_t) agent = refs_find_agent(json_str(params, "in"), error);
    if (!agent)
        return false;
    struct guest *guest = g_new(struct guest, 1);
    *guest = (struct guest){call, step};
    g_auto(GStrv) env = env_of_client(json_get(params, "environ"));
    workspace_enter(agent, env, on_entered, guest);
    return true;
}

static void run_command(struct call *call, json_object *params, task_step_fn *step)
{
    if (!caller_may(call, "run a job", NULL))
        return;
    const char *host = json_str(params, "host") ? json_str(params, "host") : HOST_LOCAL;
    g_autoptr(GError) error = NULL;
    if (json_str(params, "in") && !g_str_equal(host, HOST_LOCAL))
        fail(&error, ERR_USAGE, "an agent's directory is on this machine, so --in cannot go with --on");
    else if (json_str(params, "in"))
        run_in_workspace(call, params, step, &error);
    else if (job_host_check(host, &error))
        run(call, params, host, NULL, step);
    if (error)
        call_fail(call, error);
}

static void handle_start(struct call *call, json_object *params)
{
    run_command(call, params, job_start);
}

static void handle_exec(struct call *call, json_object *params)
{
    run_command(call, params, job_exec);
}

static void handle_status(struct call *call, json_object *params)
{
    run_on_job(call, params, job_status);
}

static void handle_wait(struct call *call, json_object *params)
{
    run_on_job(call, params, job_wait);
}

static void handle_logs(struct call *call, json_object *params)
{
    run_on_job(call, params, job_logs);
}

static void handle_stop(struct call *call, json_object *params)
{
    if (caller_may(call, "stop a job", NULL))
        run_on_job(call, params, job_stop);
}

static void handle_remove(struct call *call, json_object *params)
{
    if (caller_may(call, "remove a job", NULL))
        run_on_job(call, params, job_remove);
}

const struct field job_access_fields[] = {
    {"environ", FIELD_STRINGS,
     "The client's whole environment, as NAME=value: for ssh, and for a new local job"},
    {"password", FIELD_STRING, "For sudo, after an error that asks for it. It is not stored"},
    {0},
};

static const struct field target_fields[] = {
    {"ref", FIELD_STRING, "HOST:ID, or a job's name or the start of its id", FIELD_REQUIRED},
    {"", FIELD_INCLUDE, .members = job_access_fields},
    {0},
};

static const struct field command_fields[] = {
    {"command", FIELD_STRINGS, "One word is a shell line; several are a program and its arguments",
     FIELD_REQUIRED},
    {"host", FIELD_STRING, "An ssh destination; \"local\" by default"},
    {"cwd", FIELD_PATH,
     "The directory on that host: absolute, or from the home directory, which is the default"},
    {"in", FIELD_STRING, "An agent whose directory takes the place of the home directory"},
    {"env", FIELD_ENV, "Variables to set, as NAME=value"},
    {"sudo", FIELD_BOOL, "Run it as root"},
    {"key", FIELD_STRING, "A repeat with the same key starts nothing, and is about the first one's job"},
    {"", FIELD_INCLUDE, .members = job_access_fields},
    {0},
};

const char *const job_states[] = {"running", "finished", "lost", "missing", NULL};

static const struct field identity_fields[] = {
    {"ref", FIELD_STRING, "HOST:ID", FIELD_REQUIRED},
    {"id", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"host", FIELD_STRING, NULL, FIELD_REQUIRED},
    {0},
};

const struct field job_fields[] = {
    {"", FIELD_INCLUDE, .members = identity_fields},
    {"state", FIELD_STRING, NULL, FIELD_REQUIRED, job_states},
    {"pid", FIELD_INT, "Of its first process, which leads its process group", FIELD_NULLABLE},
    {"exit_code", FIELD_INT, "128 + N after signal N", FIELD_NULLABLE},
    {"started_at", FIELD_INT, NULL, FIELD_NULLABLE},
    {"ended_at", FIELD_INT, "By the host's clock, in whole seconds", FIELD_NULLABLE},
    {"output_size", FIELD_INT, "In bytes", FIELD_NULLABLE},
    {"name", FIELD_STRING, NULL, FIELD_NULLABLE},
    {"command", FIELD_STRING, "As given; a listing or an event has only the start of a long one",
     FIELD_NULLABLE},
    {"cwd", FIELD_STRING, "As given", FIELD_NULLABLE},
    {0},
};

static const struct field status_fields[] = {
    {"", FIELD_INCLUDE, .members = job_fields},
    {"output_tail", FIELD_STRING, "The last ten lines", FIELD_NULLABLE},
    {0},
};

static const struct field page_fields[] = {
    {"text", FIELD_STRING, "Up to 1 MiB of output, after the marker of a gap if there is one",
     FIELD_REQUIRED},
    {"cursor", FIELD_INT, "The byte at which the next page starts", FIELD_REQUIRED},
    {"dropped_bytes", FIELD_INT, "The size of that gap", FIELD_REQUIRED},
    {"more", FIELD_BOOL, "Whether job.logs has another page now", FIELD_REQUIRED},
    {"ended", FIELD_BOOL, "Whether the job has ended", FIELD_REQUIRED},
    {"size", FIELD_INT, "Of the whole output so far", FIELD_REQUIRED},
    {0},
};

const struct method job_methods[] = {
    {"job.start", "Starts a detached command on a host, and returns at once", handle_start,
     (const struct field[]){
         {"", FIELD_INCLUDE, .members = command_fields},
         {"name", FIELD_STRING, "A name to use as its REF"},
         {0},
     },
     identity_fields},
    {"job.exec",
     "Runs a command to its end, and returns the first page of the last 8 MiB of its output. The command is "
     "killed if the client goes",
     handle_exec,
     (const struct field[]){
         {"", FIELD_INCLUDE, .members = command_fields},
         {"timeout", FIELD_DURATION, "End it after this long; 0 is no limit"},
         {0},
     },
     (const struct field[]){
         {"ref", FIELD_STRING, "For job.logs, until the last page has been read", FIELD_REQUIRED},
         {"exit_code", FIELD_INT, "Null if it was lost", FIELD_NULLABLE},
         {"timed_out", FIELD_BOOL, NULL, FIELD_REQUIRED},
         {"note", FIELD_STRING, "For a repeated key: that the output has been read, and is gone"},
         {"", FIELD_INCLUDE, .members = page_fields},
         {0},
     }},
    {"job.status", "Asks the host about one job", handle_status, target_fields, status_fields},
    {"job.wait", "Returns once the job is not running, and outlasts a lost link", handle_wait, target_fields,
     status_fields},
    {"job.logs", "Reads a page of a job's output, from no earlier than its last 8 MiB", handle_logs,
     (const struct field[]){
         {"", FIELD_INCLUDE, .members = target_fields},
         {"from", FIELD_INT, "A cursor; 0 by default"},
         {"tail", FIELD_INT, "Start at the last so many lines"},
         LIMIT_FIELD,
         {"wait", FIELD_BOOL, "Hold the reply until there is text or the job has ended"},
         {"all", FIELD_BOOL, "Skip nothing. With `raw`, a page is up to 4 MiB of exact bytes, not text"},
         RAW_FIELD,
         {0},
     },
     (const struct field[]){
         {"", FIELD_INCLUDE, .members = page_fields},
         RAW_BYTES_FIELD,
         {0},
     }},
    {"job.stop", "Signals a job's process group, and waits up to two seconds for its end", handle_stop,
     (const struct field[]){
         {"", FIELD_INCLUDE, .members = target_fields},
         {"signal", FIELD_STRING, "TERM by default", .choices = CHOICES("TERM", "KILL")},
         {0},
     },
     (const struct field[]){
         {"signalled", FIELD_BOOL, "Whether any process got the signal", FIELD_REQUIRED},
         {"note", FIELD_STRING, "Why none did, or that the job still runs", FIELD_NULLABLE},
         {"job", FIELD_OBJECT, NULL, FIELD_REQUIRED, .members = status_fields},
         {0},
     }},
    {"job.remove", "Deletes a job and its output from the host", handle_remove,
     (const struct field[]){
         {"", FIELD_INCLUDE, .members = target_fields},
         {"force", FIELD_BOOL, "Kill it if it runs, and forget it even if its host cannot be reached"},
         {0},
     },
     (const struct field[]){
         {"note", FIELD_STRING, "A line for the user", FIELD_NULLABLE},
         {0},
     }},
    {0},
};
