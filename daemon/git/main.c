/* subagent-git: see helper.h. */
#include "common/env.h"
#include "common/file.h"
#include "common/limits.h"
#include "common/paths.h"
#include "daemon/git/operations.h"
#include "daemon/git/tree.h"

#include <stdio.h>
#include <unistd.h>

static void op_survey(void)
{
    survey_take();
}

static void op_diff(void)
{
    struct survey survey = survey_take();
    json_set_str(reply, "dir", is_checkout(tree_field("repo")) ? tree_field("repo") : tree.repo.dir);
    json_set_str(reply, "changes", json_str(json_get(reply, "tree"), "changes"));
    json_set_str(reply, "from", survey.since);
    json_set_str(reply, "to", survey.files);
    if (survey.nested->len)
        note("work inside these nested repositories is not shown:%s", list_show(survey.nested, ""));
    if (json_is(request, "format", "none"))
        return;
    struct outcome diff =
        must(run(tree.repo, "git", "diff-tree", "-r", "-M",
                 json_is(request, "format", "stat") ? "--stat=200" : "--patch", survey.since, survey.files));
    const char *text = format("%.*s%s", (int)MIN(diff.length, LIMIT_PAGE), diff.out, diff.length ? "\n" : "");
    json_set_str(reply, "text", keep(g_utf8_make_valid(text, -1)));
    json_set_bool(reply, "truncated", diff.length > LIMIT_PAGE);
}

static const struct {
    const char *name;
    void (*perform)(void);
} operations[] = {
    {"plan", op_plan},     {"left-out", op_left_out}, {"make", op_make}, {"survey", op_survey},
    {"diff", op_diff},     {"merge", op_merge},       {"tidy", op_tidy}, {"check", op_check},
    {"remove", op_remove}, {"restore", op_restore},
};

int main(int argc, char **argv)
{
    reply = json_object_new_object();
    json_set(reply, "tree", json_object_new_object());
    for (size_t i = 0; argc == 2 && i < G_N_ELEMENTS(operations); i++) {
        if (!same(argv[1], operations[i].name))
            continue;
        request = json_load(keep(file_read("/dev/stdin", LIMIT_REQUEST, NULL, NULL)));
        /* Our own directories are the daemon's, and are settled before the client's environment applies. */
        g_autoptr(GError) error = NULL;
        if (!path_make_private(format("%s/worktree-notes", path_state_dir()), &error) ||
            !path_make_private(path_runtime_dir(), &error))
            die(ERR_FAILED, "%s", error->message);
        char **env = json_to_strv(json_get(request, "environ"));
        if (env) {
            env_adopt_umask(&env);
            environ = keep(env);
        }
        if (json_get(request, "tree"))
            tree_open(operations[i].perform == op_tidy || operations[i].perform == op_remove);
        operations[i].perform();
        return puts(json_text(reply)) < 0;
    }
    fputs("subagent-git is run by subagentd\n", stderr);
    return 2;
}
