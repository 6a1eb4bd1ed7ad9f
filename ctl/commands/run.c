#include "ctl/cli/access.h"
#include "ctl/cli/launch.h"
#include "ctl/cli/outcome.h"
#include "ctl/cli/pages.h"
#include "ctl/cli/progress.h"
#include "ctl/client/request.h"
#include "ctl/render/output.h"

static int follow(const struct args *args, struct client *client, const char *ref, GError **error)
{
    g_autofree char *farewell = g_strdup_printf("%s keeps running (see: subagentctl logs -f %s)", ref, ref);
    progress_on_interrupt(farewell);
    g_autoptr(json_object) params = request_about(ref);
    json_set_bool(params, "wait", true);
    if (!args->json && !pages_print(client, &(struct pages){"job.logs", params, .follow = true}, error))
        return 1;
    g_autoptr(json_object) job = access_ask(client, "job.wait", request_about(ref), error);
    if (!job)
        return 1;
    if (args->json)
        out_json(job);
    outcome_explain(job);
    return outcome_status(job);
}

static int run(const struct args *args, struct client *client, GError **error)
{
    g_autoptr(json_object) started = launch_submit(args, client, "job.start", error);
    if (!started)
        return 1;
    if (args_has(args, "wait"))
        return follow(args, client, json_str(started, "ref"), error);
    if (args->json)
        out_json(started);
    else
        puts(json_str(started, "ref"));
    return 0;
}

const struct command run_command = {
    .name = "run",
    .synopsis = "[FLAG...] -- COMMAND...",
    .summary = "Start a background job, and print its HOST:ID",
    .details = "One word is a shell line; several are a program and its arguments. Here the job has your "
               "directory and environment; on a host, that account's home and login PATH.",
    .operands = LAUNCH_OPERANDS,
    .flags = FLAGS(LAUNCH_FLAGS, {"name", VALUE_TEXT, "NAME", "A name to use as its REF", "name"},
                   {"wait", .summary = "Print its output as it comes, and exit as wait does", .letter = 'w'}),
    .examples =
        EXAMPLES({"Build on another machine", "subagentctl run --on buildbox -C src -- make -j32 check"},
                 {"Test an agent's changes", "subagentctl run --in 3f9c --wait -- 'npm ci && npm test'"}),
    .run = run,
};
