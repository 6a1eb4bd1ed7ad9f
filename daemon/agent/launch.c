#include "daemon/agent/launch.h"

#include "common/duration.h"
#include "common/env.h"
#include "common/file.h"
#include "common/paths.h"
#include "common/runner.h"
#include "common/text.h"
#include "daemon/agent/deliver.h"
#include "daemon/agent/environment.h"
#include "daemon/agent/inbox.h"
#include "daemon/agent/logins.h"
#include "daemon/agent/transcript.h"
#include "daemon/harness/profile.h"
#include "daemon/os/child.h"
#include "daemon/os/log.h"

#include <inttypes.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *launch_path(const struct agent *agent)
{
    return g_strdup_printf("%s/%s.launch-%" PRId64, path_runtime_dir(), agent->rec.id, agent->rec.launch);
}

static char **add_own_variables(const struct agent *agent, char **env)
{
    g_autofree char *number = g_strdup_printf("%" PRId64, agent->rec.launch);
    env = g_environ_setenv(env, "SUBAGENT_ID", agent->rec.id, TRUE);
    env = g_environ_setenv(env, "SUBAGENT_RUNTIME", agent->dir, TRUE);
    env = g_environ_setenv(env, "SUBAGENT_LAUNCH", number, TRUE);
    env = g_environ_setenv(env, "SUBAGENT_SOCKET", path_socket(), TRUE);
    env = g_environ_setenv(env, "PWD", agent->rec.cwd, TRUE);

    /* Last on the PATH, so that `subagentctl signal` is found however the caller reached us. */
    g_autofree char *bin = path_bin(NULL);
    g_auto(GStrv) dirs = g_strsplit(env_path(env), ":", -1);
    g_autofree char *longer = g_strconcat(env_path(env), ":", bin, NULL);
    return g_strv_contains((const char *const *)dirs, bin) ? env
                                                           : g_environ_setenv(env, "PATH", longer, TRUE);
}

static bool write_launch_file(struct agent *agent, struct launch *launch, GError **error)
{
    g_autoptr(json_object) file = json_object_new_object();
    g_auto(GStrv) argv = g_strv_builder_end(launch->argv);
    g_autofree char *output = transcript_output_file(agent), *prompt = agent_file(agent, PROMPT_FILE);
    json_set_int(file, "launch", agent->rec.launch);
    json_set(file, "argv", json_from_strv((const char *const *)argv));
    json_set(file, "env", json_from_strv((const char *const *)launch->env));
    json_set_str(file, "cwd", agent->rec.cwd);
    json_set_str(file, "output", output);
    json_set_str(file, "input", launch->headless && agent->harness->delivery != DELIVER_FILE ? prompt : NULL);
    agent->rec.output_start = output ? MAX(file_size(output), 0) : 0;
    g_autofree char *path = launch_path(agent);
    return file_write(path, json_text(file), -1, error);
}

bool launch_prepare(struct agent *agent, GError **error)
{
    const struct harness *harness = agent->harness;
    /* In a window or a hook, nobody would see that one is missing. */
    if (!path_check_helpers(CHOICES("runner", "hook", "guard"), error))
        return false;
    char **env = environment_load(agent->rec.id, error);
    if (!env)
        return false;
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    JSON_EACH (word, json_get(agent->rec.spec, "command"))
        g_strv_builder_add(argv, json_object_get_string(word));
    struct launch launch = {
        .argv = argv,
        .env = add_own_variables(agent, env),
        .resume = agent->rec.conversed && (harness->abilities & CAN_RESUME),
        .headless = agent_is_headless(agent),
    };
    inbox_recall(agent);
    bool needs_prompt = agent_is_one_shot(agent);
    g_autofree char *prompt = needs_prompt ? deliver_stage(agent, !launch.resume, error) : NULL;
    bool ready = (prompt || !needs_prompt) && logins_settle(agent, error) &&
                 profile_apply(harness->profile, agent_session(agent), &launch, error) &&
                 (!harness->setup || harness->setup(agent_session(agent), &launch, error)) &&
                 harness->launch(agent_session(agent), &launch, error) &&
                 write_launch_file(agent, &launch, error);
    g_strfreev(launch.env);
    return ready;
}

static void note_failure(struct agent *agent, const char *cause)
{
    g_autofree char *message = g_strconcat("cannot start it: ", cause, NULL);
    log_error("%.8s: %s", agent->rec.id, message);
    text_set(&agent->launch.error, message);
    agent->launch.asked = false;
    agent->launch.failed_starts++;
    agent_wake(agent);
}

static void on_window(const struct tmux_reply *reply, void *data)
{
    g_autoptr(agent_t) agent = data;
    if (agent->rec.stage != STAGE_OPENING)
        return;
    agent->launch.since = now_ms();
    if (reply->error) {
        g_autofree char *cause = g_strconcat("tmux: ", reply->error, NULL);
        note_failure(agent, cause);
    }
}

void launch_start(struct agent *agent)
{
    g_autofree char *runner = path_helper("runner"), *file = launch_path(agent);
    const char *const argv[] = {runner, agent->dir, file, NULL};
    g_autoptr(GError) error = NULL;
    agent->launch.asked = true;
    agent->launch.since = agent_is_headless(agent) ? now_ms() : 0;
    if (!agent_is_headless(agent))
        pane_open(agent->rec.group, agent->rec.name, argv, on_window, agent_ref(agent));
    else if (!child_start(&(struct command){.argv = argv, .survives_as = "agent"}, NULL, NULL, &error))
        note_failure(agent, error->message);
}

bool launch_revoke(struct agent *agent)
{
    g_autofree char *path = launch_path(agent);
    return unlink(path) == 0;
}

/* The runner's pid, 0 if there is none, or -1 if that cannot be told. */
static pid_t lock_holder(const struct agent *agent)
{
    g_autofree char *path = agent_file(agent, RUNNER_LOCK_FILE);
    return file_lock_holder(path);
}

bool launch_is_gone(const struct agent *agent)
{
    g_autofree char *path = agent->rec.stage == STAGE_OPENING ? launch_path(agent) : NULL;
    return (!path || access(path, F_OK) < 0) && lock_holder(agent) == 0;
}

bool launch_signal(const struct agent *agent, int signal)
{
    pid_t pid = lock_holder(agent);
    auto_fd int pidfd = pid > 0 ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
    /* If it still holds the lock now, the descriptor cannot be a stranger's. */
    return pidfd >= 0 && lock_holder(agent) == pid &&
           syscall(SYS_pidfd_send_signal, pidfd, signal, NULL, 0) == 0;
}

void launch_end_strays(const struct agent *agent)
{
    g_autofree char *runner = path_helper("runner"), *number = g_strdup_printf("%" PRId64, agent->rec.launch);
    g_autoptr(GError) error = NULL;
    if (!child_start(&(struct command){.argv = CHOICES(runner, "--strays", agent->dir, number)}, NULL, NULL,
                     &error))
        log_warning("%.8s: cannot end what its program left: %s", agent->rec.id, error->message);
}
