#include "daemon/git/snapshot.h"

#include "common/file.h"
#include "common/paths.h"
#include "daemon/git/tree.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define GITLINK "160000 "
/* A test for find. */
#define UNREADABLE "-type", "d", "!", "(", "-readable", "-executable", ")"

static GHashTable *baseline;
static GPtrArray *scratch_files;

static void remove_scratch_files(void)
{
    EACH (path, scratch_files)
        unlink(path);
}

struct place scratch_index(struct place place)
{
    if (!scratch_files) {
        scratch_files = list_new();
        atexit(remove_scratch_files);
    }
    const char *real = git_path(place, "index");
    place.index = format("%s/index-%d-%u", path_runtime_dir(), getpid(), scratch_files->len);
    list_add(scratch_files, place.index);
    unlink(place.index);
    /* With its time, by which git knows the entries that may have changed in the second it was written. */
    if (file_exists(real))
        must(run(AT("/"), "cp", "--preserve=timestamps", real, place.index));
    return place;
}

bool is_checkout(const char *dir)
{
    return file_exists(format("%s/.git", dir));
}

static bool has_entries(const char *path)
{
    g_autoptr(GDir) dir = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(path, 0, NULL);
    return dir && g_dir_read_name(dir);
}

static const char *fingerprint(const char *dir, const char *path)
{
    struct stat st = {0};
    const char *whole = format("%s/%s", dir, path);
    lstat(whole, &st);
    return format("%jd %jd.%ld %s", (intmax_t)st.st_size, (intmax_t)st.st_mtim.tv_sec, st.st_mtim.tv_nsec,
                  whole);
}

static bool in_baseline(const char *entry)
{
    return baseline && g_hash_table_contains(baseline, entry);
}

/* git lists a repository that it does not track as "path/", and does not look inside. */
static const char *as_repository(const char *path)
{
    return g_str_has_suffix(path, "/") ? keep(g_strndup(path, strlen(path) - 1)) : NULL;
}

/* Entries are "TAG MODE OBJECT STAGE\tPATH". */
static GPtrArray *index_entries(struct place place)
{
    return git_list(place, "ls-files", "-z", "-v", "--stage");
}

static const char *entry_path(const char *entry)
{
    return strchr(entry, '\t') + 1;
}

static bool is_filled_submodule(const char *dir, const char *entry)
{
    return g_str_has_prefix(entry + 2, GITLINK) && has_entries(format("%s/%s", dir, entry_path(entry)));
}

static bool is_repository(const char *dir, const char *path)
{
    const char *whole = format("%s/%s", dir, path);
    return is_checkout(whole) &&
           same(keep(realpath(whole, NULL)), format("%s/%s", (char *)keep(realpath(dir, NULL)), path)) &&
           git_try(AT("/"), "rev-parse", "--resolve-git-dir", format("%s/.git", whole));
}

/* Submodules, and the repositories that have been made in tracked directories, which git overlooks. */
static GPtrArray *tracked_repositories(const char *dir, GPtrArray *entries)
{
    GPtrArray *paths = list_new();
    const char *previous = "";
    EACH (entry, entries) {
        const char *path = entry_path(entry);
        for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
            size_t length = (size_t)(slash - path);
            const char *parent = strncmp(path, previous, length + 1) ? keep(g_strndup(path, length)) : NULL;
            if (parent && is_repository(dir, parent))
                list_add(paths, parent);
        }
        if (is_filled_submodule(dir, entry))
            list_add(paths, path);
        previous = path;
    }
    return paths;
}

struct snapshot snapshot_take(const char *dir)
{
    struct place place = scratch_index(AT(dir));
    GPtrArray *entries = index_entries(place);
    char *head = git_try(place, "rev-list", "-1", "--no-commit-header", "--format=%H %T", "HEAD", "--");
    struct snapshot snapshot = {
        .head = strsep(&head, " "), .nested = tracked_repositories(dir, entries), .place = place};
    snapshot.committed = head ?: git(place, "hash-object", "-t", "tree", "/dev/null");
    snapshot.staged = git_try(place, "write-tree");

    /* Files that git was told not to look at can hold work too. */
    GPtrArray *overlooked = list_new();
    EACH (entry, entries)
        if ((*entry == 'S' || g_ascii_islower(*entry)) && !is_filled_submodule(dir, entry) &&
            file_exists(format("%s/%s", dir, entry_path(entry))))
            list_add(overlooked, entry_path(entry));
    if (overlooked->len) {
        git(fed(place, overlooked, '\0'), "update-index", "-z", "--no-assume-unchanged", "--stdin");
        git(fed(place, overlooked, '\0'), "update-index", "-z", "--no-skip-worktree", "--stdin");
    }
    git(place, "-c", "core.safecrlf=false", "add", "--update", "--sparse");

    GPtrArray *untracked = list_new();
    EACH (path, git_list(place, "ls-files", "-z", "--others", "--exclude-standard")) {
        const char *repository = as_repository(path);
        if (!repository && !in_baseline(fingerprint(dir, path)))
            list_add(untracked, path);
        else if (repository &&
                 !g_ptr_array_find_with_equal_func(snapshot.nested, repository, g_str_equal, NULL))
            list_add(snapshot.nested, repository);
    }
    if (untracked->len)
        git(fed(place, untracked, '\0'), "-c", "core.safecrlf=false", "update-index", "-z", "--add",
            "--remove", "--replace", "--stdin");
    snapshot.files = git(place, "write-tree");
    return snapshot;
}

/* git passes over a .git that it does not take for a repository, and a directory that it cannot read. */
static GPtrArray *unseen_files(const char *dir, GPtrArray *nested)
{
    GPtrArray *files = list_new();
    struct outcome found = run(AT(dir), "find", ".", "(", "-iname", ".git", "-o", "-iname", "git~1", "-o",
                               UNREADABLE, ")", "-prune", "-printf", "%P\\0");
    EACH (path, output_split(found, '\0')) {
        bool seen = same(path, ".git");
        EACH (repository, nested)
            seen |= g_str_has_prefix(path, format("%s/", repository));
        if (!seen)
            list_add(files, path);
    }
    return files;
}

static GPtrArray *ignored_files(const char *dir, GPtrArray *nested)
{
    GPtrArray *files = unseen_files(dir, nested);
    EACH (path, git_list(AT(dir), "ls-files", "-z", "--others", "--ignored", "--exclude-standard")) {
        if (!as_repository(path)) {
            list_add(files, path);
            continue;
        }
        EACH (inner,
              output_split(must(run(AT(dir), "find", format("./%s", path), "!", "-type", "d", "-print0")),
                           '\0'))
            list_add(files, inner + strlen("./"));
    }
    return files;
}

GPtrArray *new_ignored_files(const char *dir, GPtrArray *nested)
{
    GPtrArray *files = list_new();
    EACH (path, ignored_files(dir, nested))
        if (!in_baseline(fingerprint(dir, path)))
            list_add(files, path);
    return files;
}

GPtrArray *unreadable_directories(const char *dir)
{
    GPtrArray *paths = list_new();
    EACH (path, output_split(run(AT(dir), "find", ".", UNREADABLE, "-prune", "-print0"), '\0')) {
        /* Asked from its parent, so that a nested repository's rules apply within that. */
        struct place parent = AT(keep(g_path_get_dirname(format("%s/%s", dir, path))));
        if (!git_try(parent, "check-ignore", format("./%s", (char *)keep(g_path_get_basename(path)))))
            list_add(paths, path);
    }
    return paths;
}

GPtrArray *new_nested_commits(const char *dir)
{
    GPtrArray *commits = list_new();
    EACH (commit, git_lines(AT(dir), "rev-list", "--all", "--reflog", "--not", "--remotes"))
        if (!in_baseline(commit))
            list_add(commits, commit);
    return commits;
}

static void add_to_baseline(GPtrArray *entries, const char *dir)
{
    GPtrArray *nested = tracked_repositories(dir, index_entries(AT(dir)));
    EACH (path, git_list(AT(dir), "ls-files", "-z", "--others", "--exclude-standard"))
        list_add(as_repository(path) ? nested : entries, as_repository(path) ?: fingerprint(dir, path));
    EACH (path, ignored_files(dir, nested))
        list_add(entries, fingerprint(dir, path));
    EACH (path, nested) {
        const char *inner = format("%s/%s", dir, path);
        if (!is_checkout(inner))
            continue;
        g_ptr_array_extend(entries, new_nested_commits(inner), NULL, NULL);
        add_to_baseline(entries, inner);
    }
}

void baseline_save(void)
{
    GPtrArray *entries = list_new();
    add_to_baseline(entries, tree.path);
    tree_write_note("baseline", list_join(entries, '\0'));
}

void baseline_load(void)
{
    size_t length = 0;
    char *text = keep(file_read(tree_note("baseline"), SIZE_MAX, &length, NULL));
    baseline = text ? list_to_set(list_split(text, length, '\0')) : NULL;
}
