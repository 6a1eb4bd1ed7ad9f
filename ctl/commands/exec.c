#include "ctl/cli/launch.h"
#include "ctl/cli/pages.h"
#include "ctl/client/request.h"
#include "ctl/render/format.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    g_autoptr(json_object) result = launch_submit(args, client, "job.exec", error);
    g_autoptr(json_object) params = request_about(json_str(result, "ref"));
    if (!result ||
        !pages_print(client, &(struct pages){"job.logs", params, result, .json = args->json}, error))
        return 1;
    if (json_str(result, "note"))
        out_complain("%s", json_str(result, "note"));
    if (json_flag(result, "timed_out")) {
        out_complain("the command timed out, and was ended");
        return EXIT_PENDING;
    }
    if (json_get(result, "exit_code"))
        return (int)json_int(result, "exit_code");
    out_complain("the command is lost: it is gone, and left no exit code");
    return EXIT_LOST;
}

const struct command exec_command = {
    .name = "exec",
    .synopsis = "[FLAG...] -- COMMAND...",
    .summary = "Run a command, print the end of its output, and exit with its code",
    .details =
        "The command is given as for run, and has no input. Its last 8 MiB of output are printed as text "
        "once it has ended, after the number of bytes that were dropped. Ctrl-C kills it.",
    .operands = LAUNCH_OPERANDS,
    .flags = FLAGS(LAUNCH_FLAGS, {"timeout", VALUE_DURATION, "DURATION",
                                  "End it after this long, and exit 124", "timeout"}),
    .examples = EXAMPLES({"Is there room?", "subagentctl exec --on buildbox --timeout 10s -- df -h ."}),
    .run = run,
};
