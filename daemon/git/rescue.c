/*
 * Rescue refs. One points at a commit whose first parent is the work as it stood: the agent's commits, then
 * one of its uncommitted files. The other parents only keep things alive: what was staged, commits off the
 * branch, the histories of nested repositories, and an earlier rescue of the same tree.
 */
#include "daemon/git/lock.h"
#include "daemon/git/operations.h"
#include "daemon/git/tree.h"

#define RESCUE_REFS "refs/subagent/rescue/"

static void add_staged(const struct snapshot *snapshot, GPtrArray *kept)
{
    struct place place = snapshot->place;
    if (snapshot->staged && !same(snapshot->staged, snapshot->files) &&
        !same(snapshot->staged, snapshot->committed))
        list_add(kept, git_commit(place, FOR_US, snapshot->staged, LIST(snapshot->head), "Staged changes"));
}

/* Returns the snapshot's files, with those of each nested repository that has work as plain files. */
static const char *flatten(const struct snapshot *snapshot, GPtrArray *kept)
{
    struct place place = snapshot->place;
    add_staged(snapshot, kept);
    EACH (path, snapshot->nested) {
        const char *dir = format("%s/%s", place.dir, path);
        if (!nested_has_work(dir))
            continue;
        git(place, "update-index", "--force-remove", "--", path);
        if (!is_checkout(dir)) {
            git(place, "--literal-pathspecs", "add", "--", path);
            continue;
        }
        struct snapshot inner = snapshot_take(dir);
        GPtrArray *parents = LIST(inner.head);
        g_ptr_array_extend(parents, new_nested_commits(dir), NULL, NULL);
        const char *files = flatten(&inner, parents);
        const char *commit =
            git_commit(inner.place, FOR_US, files, parents, format("Nested repository %s", path));
        git(AT(place.dir), "-c", "protocol.file.allow=always", "-c", "protocol.version=2", "fetch", "--quiet",
            "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", dir, commit);
        /* A shallow clone's history has an end that ours could not bear, so only its files are saved. */
        bool shallow = same(git(inner.place, "rev-parse", "--is-shallow-repository"), "true");
        list_add(kept, shallow ? NULL : commit);
        /* Those of a tracked directory are there already. */
        if (!*git(place, "--literal-pathspecs", "ls-files", "--", path))
            git(place, "read-tree", format("--prefix=%s/", path), files);
    }
    return git(place, "write-tree");
}

void rescue(const struct survey *survey)
{
    const char *ref = format(RESCUE_REFS "%s", tree.id), *earlier = git_resolve(tree.repo, ref);
    GPtrArray *others = LIST(survey->tip, earlier);
    g_ptr_array_extend(others, survey->strays, NULL, NULL);
    const char *files = tree.presence == TREE_PRESENT ? flatten(&survey->snapshot, others) : survey->files;
    const char *work = survey->head;
    if (!same(files, git_tree_of(tree.repo, work)))
        work = git_commit(tree.repo, FOR_US, files, LIST(work), tree_field("title"));
    GPtrArray *parents = LIST(work);
    EACH (commit, others)
        if (!git_is_ancestor(tree.repo, commit, work))
            list_add(parents, commit);
    const char *commit = git_commit(tree.repo, FOR_US, files, parents, tree.name);
    lock(tree.repo.dir);
    git(tree.repo, "update-ref", ref, commit, earlier ?: "");
    unlock(tree.repo.dir);
    json_set_str(reply, "rescue", ref);
    if (survey->commits->len || survey->uncommitted->len || survey->nested->len)
        note("saved as %s; to get it back: subagentctl restore %.8s", ref, tree.id);
}

static json_object *list_rescues(struct place top, const char *prefix)
{
    json_object *rescues = json_object_new_array();
    EACH (line, git_lines(top, "for-each-ref", "--sort=committerdate",
                          "--format=%(refname:lstrip=3) %(committerdate:unix) %(subject)", RESCUE_REFS)) {
        g_auto(GStrv) words = g_strsplit(line, " ", 3);
        if (!g_str_has_prefix(words[0], prefix) && !same(words[2], prefix))
            continue;
        json_object *entry = json_object_new_object();
        json_set_str(entry, "id", words[0]);
        json_set_str(entry, "name", words[2]);
        json_set_int(entry, "time", g_ascii_strtoll(words[1], NULL, 10) * 1000);
        json_object_array_add(rescues, entry);
    }
    return rescues;
}

void op_restore(void)
{
    struct place top = AT(client_checkout());
    const char *id = json_str(request, "id");
    if (!top.dir)
        die(ERR_USAGE, "rescued work is kept in its repository, and %s is not in one",
            json_str(request, "cwd"));
    json_object *rescues = list_rescues(top, id ?: "");
    json_set(reply, "rescues", rescues);
    if (!id)
        return;
    if (json_count(rescues) != 1)
        die(json_count(rescues) ? ERR_AMBIGUOUS : ERR_NOT_FOUND,
            "%s rescue in %s matches \"%s\" (see: subagentctl restore)",
            json_count(rescues) ? "more than one" : "no", top.dir, id);
    const char *ref = format(RESCUE_REFS "%s", json_str(json_at(rescues, 0), "id"));
    const char *branch =
        json_str(request, "branch") ?: format("rescued/%s", json_str(json_at(rescues, 0), "name"));
    git_require_branch_name(top, branch);
    if (git_resolve(top, format("refs/heads/%s", branch)))
        die(ERR_REFUSED, "branch %s exists already; name another with --branch", branch);
    lock(git_common_dir(top));
    git(top, "branch", "--no-track", branch, format("%s^", ref));
    json_set_str(reply, "branch", branch);
    if (git_resolve(top, format("%s^2", ref)))
        note("staged versions or other commits were saved too (see: git log --graph %s)", ref);
}
