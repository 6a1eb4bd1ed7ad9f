#include "ctl/cli/args.h"
#include "ctl/cli/pages.h"
#include "ctl/client/request.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    g_autoptr(json_object) target = request_resolve(client, args->operands[0], error);
    if (!target)
        return 1;
    if (args_has(args, "all") && !json_is(target, "kind", "job"))
        return args_misused(args, error, "--all is for jobs");
    g_autofree char *method = request_method(target, "logs");
    g_autoptr(json_object) params = args_params(args);
    json_set_str(params, "ref", json_str(target, "id"));
    return !pages_print(client, &(struct pages){method, params, NULL, args_has(args, "follow"), args->json},
                        error);
}

const struct command logs_command = {
    .name = "logs",
    .synopsis = "REF [FLAG...]",
    .summary = "Print an agent's conversation or a command's output",
    .details = "With --json it prints text, cursor and dropped_bytes; give that cursor to --from to read on. "
               "With --follow as well, there is one such object on each line.",
    .operands = OPERANDS({"REF", VALUE_REF}),
    .flags =
        FLAGS({"follow", .summary = "Go on printing until the work has ended", .letter = 'f'},
              {"tail", VALUE_NUMBER, "N", "Start with the last N lines", "tail", 'n'},
              {"from", VALUE_NUMBER, "CURSOR", "Start at this cursor", "from"},
              {"all",
               .summary = "A job's whole output, not only the last 8 MiB; to a file or pipe, its exact bytes",
               "all", 'a'}),
    .examples = EXAMPLES({"Watch it work", "subagentctl logs -f 3f9c"},
                         {"The end", "subagentctl logs 3f9c --tail 20"}),
    .run = run,
};
