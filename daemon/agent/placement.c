#include "daemon/agent/placement.h"

#include "daemon/agent/workspace.h"

#include <stdlib.h>
#include <string.h>

struct search {
    struct plan *plan;
    char *id, *cwd;
    placement_fn *done;
    void *data;
    bool from_head;
};

static void finish(struct search *search, const char *cwd, json_object *tree, const GError *error)
{
    if (tree && !error) {
        g_autofree char *origin =
            g_strconcat(json_str(tree, "origin"), cwd + strlen(json_str(tree, "path")), NULL);
        json_set_str(search->plan->spec, "origin", origin);
    }
    search->done(error ? NULL : &(struct placement){search->id, cwd, tree, search->from_head}, error,
                 search->data);
    g_free(search->id);
    g_free(search->cwd);
    g_free(search);
}

/* An agent that is started inside one of our trees depends on it just as one that was sent there by --in. */
static void place_in(struct search *search, const char *cwd)
{
    g_autofree char *real = realpath(cwd, NULL);
    g_autoptr(json_object) tree = worktree_around(real ? real : cwd);
    if (tree)
        json_set_bool(search->plan->spec, "guest", true);
    finish(search, tree && real ? real : cwd, tree, NULL);
}

/* A lasting tree serves each agent that asks for its branch in turn. */
static json_object *reuse(json_object *planned, GError **error)
{
    const char *branch = json_str(planned, "branch"), *path = json_str(planned, "checked_out");
    g_autoptr(json_object) tree = worktree_at(path);
    g_autofree char *worker = workspace_worker(path);
    if (!json_flag(tree, "lasting") || !json_is(tree, "branch", branch))
        fail(error, ERR_USAGE, "branch %s is checked out in %s; name another, or start from it with --base",
             branch, path);
    else if (worker)
        fail(error, ERR_REFUSED, "%.8s is working on branch %s; wait for it, or join it with --in", worker,
             branch);
    else
        json_set_str(tree, "title", json_str(planned, "title"));
    return *error ? NULL : g_steal_pointer(&tree);
}

static json_object *adopt(json_object *planned)
{
    g_autoptr(json_object) outer = worktree_at(json_str(planned, "source"));
    json_set_str(planned, "origin", outer ? json_str(outer, "origin") : json_str(planned, "source"));
    return json_object_get(planned);
}

static void on_planned(json_object *result, const GError *failure, void *data)
{
    struct search *search = data;
    json_object *planned = json_get(result, "tree");
    if (failure) {
        finish(search, NULL, NULL, failure);
        return;
    }
    if (json_str(result, "note"))
        json_object_array_add(search->plan->warnings, json_object_get(json_get(result, "note")));
    if (!json_str(planned, "path")) {
        place_in(search, search->cwd);
        return;
    }
    search->from_head = json_flag(result, "from_head");
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) tree = json_str(planned, "checked_out") ? reuse(planned, &error) : adopt(planned);
    g_autofree char *cwd =
        tree ? g_canonicalize_filename(json_str(result, "subdir"), json_str(tree, "path")) : NULL;
    finish(search, cwd, tree, error);
}

void placement_find(struct plan *plan, const char *cwd, struct agent *host, placement_fn *done, void *data)
{
    json_object *spec = plan->spec;
    struct search *search = g_new(struct search, 1);
    *search = (struct search){plan, g_uuid_string_random(), g_strdup(cwd), done, data};
    if (!json_flag(spec, "worktree")) {
        place_in(search, host ? host->rec.cwd : search->cwd);
        return;
    }
    json_object *arguments = json_object_new_object();
    json_set_str(arguments, "id", search->id);
    json_set_str(arguments, "title", json_str(spec, json_str(spec, "description") ? "description" : "name"));
    json_set_str(arguments, "cwd", cwd);
    json_set_str(arguments, "branch", json_str(spec, "branch"));
    json_set_str(arguments, "base", json_str(spec, "base"));
    json_set_bool(arguments, "dirty", json_flag(spec, "dirty"));
    json_set_bool(arguments, "required", json_flag(spec, "worktree_required"));
    worktree_run(&(struct operation_request){"plan", NULL, arguments, plan->env}, on_planned, search);
}

void placement_find_left_out(const struct plan *plan, const char *cwd, operation_fn *done, void *data)
{
    json_object *arguments = json_object_new_object();
    json_set_str(arguments, "cwd", cwd);
    worktree_run(&(struct operation_request){"left-out", NULL, arguments, plan->env}, done, data);
}
