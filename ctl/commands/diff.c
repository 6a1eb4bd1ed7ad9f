/* The daemon takes the snapshot, and git itself shows it, with the user's pager, colours and settings. */
#include "ctl/cli/patch.h"
#include "ctl/cli/refs.h"
#include "ctl/client/request.h"
#include "ctl/render/format.h"

static void print_heading(json_object *diff, bool first)
{
    g_autoptr(GString) line = g_string_new(first ? "" : "\n");
    g_autofree char *title =
        g_strdup_printf("%s  %s", format_id(json_str(diff, "id")).text, json_str(diff, "name"));
    out_styled(line, stdout, STYLE_BOLD, title);
    printf("%s  (%s)%s\n", line->str, json_str(diff, "harness"),
           json_str(diff, "changes") ? "" : "  no changes");
}

static bool has_tree(json_object *diffs, json_object *diff)
{
    JSON_EACH (other, diffs)
        if (json_is(other, "worktree", json_str(diff, "worktree")))
            return true;
    return false;
}

/* One for each tree. Of a group, those that have none are passed over. */
static json_object *fetch(const struct args *args, struct client *client, int *status, GError **error)
{
    g_autoptr(json_object) found = refs_resolve(args, client, status, error);
    g_autoptr(json_object) diffs = found ? json_object_new_array() : NULL;
    JSON_EACH (target, found) {
        json_object *params = request_about(json_str(target, "id"));
        request_add_environ(params);
        json_set_str(params, "format", !args->json ? "none" : args_has(args, "stat") ? "stat" : "patch");
        g_autoptr(GError) cause = NULL;
        g_autoptr(json_object) diff = client_ask(client, "agent.diff", params, &cause);
        if (!diff && !(args_has(args, "group") && error_code(cause) == ERR_USAGE)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        if (diff && !has_tree(diffs, diff))
            json_object_array_add(diffs, g_steal_pointer(&diff));
    }
    if (diffs && !json_count(diffs)) {
        fail(error, ERR_USAGE, "no agent in group %s has a worktree", args_value(args, "group"));
        return NULL;
    }
    return g_steal_pointer(&diffs);
}

static int run(const struct args *args, struct client *client, GError **error)
{
    int status = 0;
    g_autoptr(json_object) diffs = fetch(args, client, &status, error);
    if (!diffs)
        return 1;
    bool several = args->count > 1 || args_has(args, "group"), stat = args_has(args, "stat");
    if (args->json) {
        out_json(several ? diffs : json_at(diffs, 0));
        return status;
    }
    JSON_EACH (diff, diffs) {
        if (several)
            print_heading(diff, diff_at == 0);
        else if (!json_str(diff, "changes"))
            out_hint("%s has no unmerged changes", json_str(diff, "name"));
        if (!out_flush(error) || !patch_show(diff, stat, !(several && stat), error))
            return 1;
        if (json_str(diff, "note"))
            out_complain("%s", json_str(diff, "note"));
    }
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .synopsis = "REF... [--stat]\n--group GROUP [--stat]",
    .summary = "Show an agent's changes since its base, committed or not",
    .details =
        "Untracked files are included, and ignored ones are not. The output is git's own, so your pager, "
        "colours and diff settings apply. The agent may still be working.",
    .operands = REFS_OPERANDS,
    .flags =
        FLAGS({"stat", VALUE_NONE, NULL, "Show only which files changed, and how much"}, REFS_GROUP_FLAG),
    .examples = EXAMPLES({"Compare several attempts at one task", "subagentctl diff --stat --group retries"}),
    .run = run,
};
