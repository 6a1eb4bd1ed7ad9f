#include "daemon/agent/handover.h"

#include "daemon/agent/program.h"
#include "daemon/agent/stop.h"
#include "daemon/agent/waiters.h"

#include <signal.h>

struct handover {
    struct agent *agent;
    enum release how;
    json_object *result; /* of the merge */
    operation_fn *done;
    void *data;
};

static struct handover *handover_new(struct agent *agent, operation_fn *done, void *data)
{
    struct handover handover = {.agent = agent_ref(agent), .done = done, .data = data};
    return g_memdup2(&handover, sizeof handover);
}

static void finish(json_object *result, const GError *error, void *data)
{
    g_autofree struct handover *handover = data;
    handover->done(result, error, handover->data);
    json_object_put(handover->result);
    agent_unref(handover->agent);
}

/* Closes the tree's agents that would close after `linger` anyway, and that a `send` brings back. */
static void vacate(struct handover *handover, void (*next)(void *handover))
{
    g_auto(GStrv) ids = store_get_strings("SELECT id FROM agents WHERE worktree = ? AND in_tree", "s",
                                          handover->agent->rec.worktree);
    for (char **id = ids; *id; id++) {
        g_autoptr(agent_t) agent = agent_get(*id);
        if (agent && agent->rec.phase == PHASE_IDLE && !agent->rec.has_background &&
            agent_can_reopen(agent)) {
            program_close(agent, SIGTERM);
            agent_step(agent);
        }
    }
    waiters_await_all(ids, stop_is_under_way, next, handover);
}

bool handover_is_possible(const struct agent *agent, GError **error)
{
    return agent->rec.worktree || fail(error, ERR_USAGE, "%.8s has no worktree: it works directly in %s",
                                       agent->rec.id, agent->rec.cwd);
}

static void on_tidied(json_object *result, const GError *error, void *data)
{
    struct handover *handover = data;
    const char *before = json_str(handover->result, "note");
    const char *more = error ? error->message : json_str(result, "note");
    g_autofree char *note =
        before && more ? g_strconcat(before, "\n", more, NULL) : g_strdup(before ? before : more);
    json_set_str(handover->result, "note", note);
    finish(handover->result, NULL, handover);
}

/* Either operation finds what the merge has left unmerged. */
static void tidy(void *data)
{
    struct handover *handover = data;
    bool stays = workspace_is_needed(handover->agent->rec.worktree);
    workspace_run(handover->agent, stays ? "survey" : "tidy", NULL, NULL, on_tidied, handover);
}

static void on_merged(json_object *result, const GError *error, void *data)
{
    struct handover *handover = data;
    handover->result = json_object_get(result);
    if (error)
        finish(NULL, error, handover);
    else
        vacate(handover, tidy);
}

void handover_merge(struct agent *agent, json_object *arguments, char *const *env, operation_fn *done,
                    void *data)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *worker =
        handover_is_possible(agent, &error) ? workspace_worker(agent->rec.worktree) : NULL;
    if (worker)
        fail(&error, ERR_REFUSED, "%.8s is still working in that tree; wait for it, or stop it", worker);
    if (error) {
        json_object_put(arguments);
        done(NULL, error, data);
        return;
    }
    workspace_run(agent, "merge", arguments, env, on_merged, handover_new(agent, done, data));
}

static void remove_tree(void *data)
{
    struct handover *handover = data;
    const char *path = handover->agent->rec.worktree;
    g_autoptr(json_object) tree = worktree_at(path);
    bool stays = json_flag(tree, "lasting") && handover->how != RELEASE_FORCED;
    if (!stays && workspace_is_needed(path)) {
        g_autoptr(GError) error = NULL;
        g_autofree char *user =
            store_get_text("SELECT id FROM agents WHERE worktree = ? AND in_tree", "s", path);
        fail(&error, ERR_REFUSED, "%.8s is using the worktree %s; stop it first", user ? user : "a job",
             path);
        finish(NULL, error, handover);
        return;
    }
    json_object *arguments = json_object_new_object();
    json_set_bool(arguments, "force", handover->how == RELEASE_FORCED);
    workspace_run(handover->agent, "remove", arguments, NULL, finish, handover);
}

/* Whether the tree's fate is left to another agent: an owner, or a guest if this is only one too. */
static bool has_heir(const struct agent *agent)
{
    return store_get_int("SELECT 1 FROM agents WHERE worktree = ? AND id != ?"
                         " AND (? OR json_extract(spec, '$.guest') IS NULL)",
                         "ssd", agent->rec.worktree, agent->rec.id, json_flag(agent->rec.spec, "guest"));
}

void handover_release(struct agent *agent, enum release how, operation_fn *done, void *data)
{
    if (!agent->rec.worktree || has_heir(agent)) {
        done(NULL, NULL, data);
        return;
    }
    struct handover *handover = handover_new(agent, done, data);
    handover->how = how;
    if (how == RELEASE_CHECK)
        workspace_run(agent, "check", NULL, NULL, finish, handover);
    else if (how == RELEASE_EXPIRED)
        remove_tree(handover);
    else
        vacate(handover, remove_tree);
}
