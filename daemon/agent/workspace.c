#include "daemon/agent/workspace.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/agent/environment.h"
#include "daemon/agent/prompts.h"
#include "daemon/agent/transcript.h"
#include "daemon/agent/waiters.h"
#include "daemon/config/config.h"
#include "daemon/os/log.h"

#include <string.h>

/* How long `status` and `list` wait for a survey, to be right after `wait` and yet answer for a huge tree. */
#define SURVEY_PATIENCE (2 * SECOND)
enum {
    SETUP_OUTPUT_POLL_MS = 100
};

/* The directories of jobs that are being started. */
static GList *entered;

char *workspace_worker(const char *path)
{
    return store_get_text("SELECT id FROM agents WHERE worktree = ? AND phase != ?", "sd", path, PHASE_IDLE);
}

bool workspace_is_needed(const char *path)
{
    for (GList *link = entered; link; link = link->next)
        if (g_str_has_prefix(link->data, path))
            return true;
    return store_get_int(
        "SELECT 1 FROM agents WHERE worktree = ? AND in_tree AND (open OR reopen OR phase != ?)", "sd", path,
        PHASE_IDLE);
}

/* Whether the tree's work counts as this agent's: it is not a guest, or only guests are left. */
static bool is_owner(const struct agent *agent)
{
    return !json_flag(agent->rec.spec, "guest") ||
           !store_get_int("SELECT 1 FROM agents WHERE worktree = ? AND json_extract(spec, '$.guest') IS NULL",
                          "s", agent->rec.worktree);
}

static void share_changes(const char *path)
{
    g_autoptr(json_object) tree = worktree_at(path);
    g_auto(GStrv) ids = store_get_strings("SELECT id FROM agents WHERE worktree = ?", "s", path);
    for (char **id = ids; *id; id++) {
        g_autoptr(agent_t) agent = agent_get(*id);
        if (!agent || !is_owner(agent))
            continue;
        text_set(&agent->rec.changes, json_str(tree, "changes"));
        agent_commit(agent, NULL);
    }
}

struct errand {
    struct agent *agent;
    operation_fn *done;
    void *data;
};

static void on_operation(json_object *result, const GError *error, void *data)
{
    g_autofree struct errand *errand = data;
    g_autoptr(agent_t) agent = errand->agent;
    share_changes(agent->rec.worktree);
    errand->done(result, error, errand->data);
}

struct operation *workspace_run(struct agent *agent, const char *name, json_object *arguments,
                                char *const *env, operation_fn *done, void *data)
{
    g_autoptr(json_object) tree = worktree_at(agent->rec.worktree);
    g_auto(GStrv) own = env ? NULL : environment_load(agent->rec.id, NULL);
    g_autofree char *log = strcmp(name, "make") == 0 && !agent->rec.open ? agent_file(agent, LOG_FILE) : NULL;
    struct errand errand = {agent_ref(agent), done, data};
    struct operation_request request = {name, tree ? json_str(tree, "id") : "", arguments, env ? env : own,
                                        log};
    return worktree_run(&request, on_operation, g_memdup2(&errand, sizeof errand));
}

static struct operation *make(struct agent *agent, char *const *env, operation_fn *done, void *data)
{
    g_autoptr(json_object) tree = worktree_at(agent->rec.worktree);
    json_object *settings = tree ? config_repo(json_str(tree, "origin")) : NULL;
    if (tree && !settings)
        settings = config_repo(json_str(tree, "repo"));
    json_object *arguments = json_object_new_object();
    json_set_str(arguments, "dir", agent->rec.cwd);
    json_set_str(arguments, "setup", json_str(settings, "setup"));
    json_set(arguments, "copy", json_object_get(json_get(settings, "copy")));
    return workspace_run(agent, "make", arguments, env, done, data);
}

static void on_made(json_object *result, const GError *error, void *data)
{
    struct agent *agent = data;
    bool wanted = agent->workspace.making && agent_wants_launch(agent);
    agent->workspace.making = NULL;
    agent->workspace.busy = false;
    agent->workspace.made = wanted && !error;
    if (wanted && agent->rec.phase == PHASE_PENDING)
        agent_note(agent, NULL, NULL);
    if (wanted && error) {
        agent->rec.reopen = false;
        if (agent->rec.phase == PHASE_PENDING)
            prompts_end(agent, STATE_FAILED, "setup", error->message);
    }
    agent_step(agent);
}

bool workspace_is_ready(struct agent *agent)
{
    bool ready = !agent->rec.worktree || agent->workspace.made;
    agent->workspace.made = false;
    return ready;
}

static void on_surveyed(json_object *result, const GError *error, void *data)
{
    struct agent *agent = data;
    if (error)
        log_warning("%.8s: %s", agent->rec.id, error->message);
    if (agent->workspace.leaving && !agent->rec.open)
        agent->rec.in_tree = false;
    agent->rec.surveyed = agent->workspace.surveying;
    agent->workspace.busy = agent->workspace.leaving = false;
    agent->workspace.since = 0;
    agent_step(agent);
    waiters_wake(agent);
}

static void survey(struct agent *agent, bool leaving)
{
    agent->workspace.busy = true;
    agent->workspace.leaving = leaving;
    agent->workspace.surveying = agent->rec.prompt;
    agent->workspace.since = now_ms();
    bool last = leaving && !workspace_is_needed(agent->rec.worktree);
    workspace_run(agent, last ? "tidy" : "survey", NULL, NULL, on_surveyed, agent);
}

static bool start_making(struct agent *agent)
{
    agent->rec.in_tree = true;
    agent_publish(agent);
    if (agent->rec.phase == PHASE_PENDING)
        agent_note(agent, "worktree", "its worktree is being made");
    if (!agent_commit(agent, NULL))
        return false;
    agent->workspace.busy = true;
    agent->workspace.making = make(agent, NULL, on_made, agent);
    return true;
}

bool workspace_is_leaving(const struct agent *agent)
{
    const struct record *rec = &agent->rec;
    return rec->in_tree && rec->stage == STAGE_CLOSED && rec->phase == PHASE_IDLE && !rec->reopen;
}

bool workspace_step(struct agent *agent)
{
    struct record *rec = &agent->rec;
    if (!rec->worktree)
        return true;
    if (!agent_wants_launch(agent)) {
        agent->workspace.made = false;
        g_clear_pointer(&agent->workspace.making, worktree_cancel);
    }
    if (agent->workspace.making && agent->log_followers)
        agent_due(agent, now_ms() + SETUP_OUTPUT_POLL_MS);
    bool leaving = workspace_is_leaving(agent);
    bool resting = rec->stage == STAGE_RUNNING && rec->phase == PHASE_IDLE && !rec->closing;
    if (!agent->workspace.busy && !agent->workspace.made && agent_wants_launch(agent))
        return start_making(agent);
    if (!agent->workspace.busy && (leaving || (resting && rec->surveyed != rec->prompt))) {
        if (!agent_commit(agent, NULL))
            return false;
        survey(agent, leaving);
    }
    if (agent->workspace.since && agent_due(agent, agent->workspace.since + SURVEY_PATIENCE)) {
        agent->workspace.since = 0;
        if (!agent_commit(agent, NULL))
            return false;
        waiters_wake(agent);
    }
    return true;
}

bool workspace_is_surveying(const struct agent *agent)
{
    return agent->workspace.since != 0;
}

void workspace_forget(struct agent *agent)
{
    g_autoptr(json_object) tree = agent->rec.worktree ? worktree_at(agent->rec.worktree) : NULL;
    if (tree && !json_flag(tree, "present") &&
        !store_get_int("SELECT 1 FROM agents WHERE worktree = ? AND id != ?", "ss", agent->rec.worktree,
                       agent->rec.id))
        worktree_forget(json_str(tree, "id"));
}

struct entry {
    const char *dir;
    workspace_fn *done;
    void *data;
};

static void on_entered(json_object *result, const GError *error, void *data)
{
    g_autofree struct entry *entry = data;
    if (error)
        workspace_leave(entry->dir);
    entry->done(error ? NULL : entry->dir, error, entry->data);
}

void workspace_enter(struct agent *agent, char *const *env, workspace_fn *done, void *data)
{
    if (!agent->rec.worktree) {
        done(agent->rec.cwd, NULL, data);
        return;
    }
    entered = g_list_prepend(entered, g_strdup(agent->rec.cwd));
    struct entry entry = {agent->rec.cwd, done, data};
    make(agent, env, on_entered, g_memdup2(&entry, sizeof entry));
}

void workspace_leave(const char *dir)
{
    GList *link = g_list_find_custom(entered, dir, (GCompareFunc)g_strcmp0);
    if (!link)
        return;
    g_free(link->data);
    entered = g_list_delete_link(entered, link);
}
