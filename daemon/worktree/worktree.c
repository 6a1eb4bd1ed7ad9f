#include "daemon/worktree/worktree.h"

#include "common/file.h"
#include "common/paths.h"
#include "daemon/os/child.h"
#include "daemon/os/loop.h"
#include "daemon/store/store.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct operation {
    char *name, *tree, *log;
    json_object *arguments;
    struct child *child;
    bool started, cancelled;
    GError *failure; /* why it did not start */
    operation_fn *on_done;
    void *data;
};

/* Running and waiting, oldest first. */
static GQueue operations = G_QUEUE_INIT;

static json_object *worktree_get(const char *id)
{
    g_autofree char *text = store_get_text("SELECT record FROM worktrees WHERE id = ?", "s", id);
    return json_load(text);
}

json_object *worktree_at(const char *path)
{
    g_autofree char *text = store_get_text("SELECT record FROM worktrees WHERE path = ?", "s", path);
    return json_load(text);
}

json_object *worktree_around(const char *path)
{
    g_autofree char *text =
        store_get_text("SELECT record FROM worktrees WHERE instr(? || '/', path || '/') = 1", "s", path);
    return json_load(text);
}

void worktree_save(json_object *record)
{
    store_write("REPLACE INTO worktrees (id, path, record) VALUES (?, ?, ?)", "ssj", json_str(record, "id"),
                json_str(record, "path"), record);
}

void worktree_forget(const char *id)
{
    store_write("DELETE FROM worktrees WHERE id = ?", "s", id);
}

static bool update_record(const char *id, json_object *changes, GError **error)
{
    g_autoptr(json_object) record = id && changes ? worktree_get(id) : NULL;
    if (!record)
        return true;
    json_object_object_foreach (changes, key, value)
        json_set(record, key, json_object_get(value));
    worktree_save(record);
    return store_commit(error);
}

static void start_next(const char *tree);

static void finish(struct operation *operation, json_object *result, const GError *error)
{
    operation->child = NULL;
    operation->on_done(error ? NULL : result, error, operation->data);
    g_queue_remove(&operations, operation);
    if (operation->tree)
        start_next(operation->tree);
    g_clear_error(&operation->failure);
    json_object_put(operation->arguments);
    g_free(operation->name);
    g_free(operation->tree);
    g_free(operation->log);
    g_free(operation);
}

static void on_helper_done(const struct child_result *child, void *data)
{
    struct operation *operation = data;
    g_autoptr(json_object) result = json_load(child->out->str);
    g_autoptr(GError) error = NULL;
    if (!result)
        fail(&error, ERR_FAILED, "the worktree's %s ended with status %d: %s", operation->name, child->status,
             child->err->str);
    else if (update_record(operation->tree, json_get(result, "tree"), &error) && json_str(result, "error"))
        fail(&error, (enum error_code)json_int(result, "code"), "%s", json_str(result, "error"));
    finish(operation, result, error);
}

static void on_not_started(void *data)
{
    struct operation *operation = data;
    finish(operation, NULL, operation->failure);
}

static bool start_helper(struct operation *operation, GError **error)
{
    if (operation->cancelled)
        return fail(error, ERR_REFUSED, "the worktree's %s was cancelled", operation->name);
    if (operation->tree) {
        json_object *record = worktree_get(operation->tree);
        if (!record)
            return fail(error, ERR_NOT_FOUND, "the worktree has been removed");
        json_set(operation->arguments, "tree", record);
    }
    /* The request holds the client's environment, so it stays off the disk and out of the argv. */
    const char *text = json_text(operation->arguments);
    auto_fd int in = memfd_create("request", MFD_CLOEXEC);
    if (in < 0 || !fd_write(in, text, strlen(text)) || lseek(in, 0, SEEK_SET) < 0)
        return fail_errno(error, "cannot start git");
    auto_fd int log =
        operation->log ? open(operation->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;
    g_autofree char *helper = path_helper("subagent-git");
    struct command command = {(const char *[]){helper, operation->name, NULL}, .in = in, .err = MAX(log, 0)};
    /* Half a merge would be left in the user's own checkout. */
    command.survives_as = g_str_equal(operation->name, "merge") ? "merge" : NULL;
    operation->child = child_run(&command, on_helper_done, operation);
    return true;
}

static void start(struct operation *operation)
{
    operation->started = true;
    if (!start_helper(operation, &operation->failure))
        loop_defer(on_not_started, operation);
}

static void start_next(const char *tree)
{
    for (GList *link = operations.head; link; link = link->next) {
        struct operation *operation = link->data;
        if (g_strcmp0(operation->tree, tree) != 0)
            continue;
        if (!operation->started)
            start(operation);
        return;
    }
}

struct operation *worktree_run(const struct operation_request *request, operation_fn *on_done, void *data)
{
    struct operation *operation = g_new(struct operation, 1);
    *operation = (struct operation){
        .name = g_strdup(request->name),
        .tree = g_strdup(request->tree),
        .log = g_strdup(request->log),
        .arguments = request->arguments ? request->arguments : json_object_new_object(),
        .on_done = on_done,
        .data = data,
    };
    if (request->env)
        json_set(operation->arguments, "environ", json_from_strv((const char *const *)request->env));
    g_queue_push_tail(&operations, operation);
    if (operation->tree)
        start_next(operation->tree);
    else
        start(operation);
    return operation;
}

void worktree_cancel(struct operation *operation)
{
    operation->cancelled = true;
    /* Not KILL, after which git would leave its lock files in the repository. */
    if (operation->child)
        child_kill(operation->child, SIGTERM);
}
