#include "common/duration.h"
#include "ctl/cli/refs.h"
#include "ctl/cli/waiting.h"
#include "ctl/render/format.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    struct waiting how = {
        .any = args_has(args, "any"),
        .through_blocked = args_has(args, "through-blocked"),
        .as_list = args->count > 1 || args_has(args, "group"),
    };
    if (args_has(args, "timeout")) {
        how.deadline = client_clock() + args_number(args, "timeout", 0);
        /* A daemon that hangs must not hold us either, but a busy one gets to say what has ended. */
        client->deadline = how.deadline + 2 * SECOND;
    }
    int status = 0;
    g_autoptr(json_object) targets = refs_resolve(args, client, &status, error);
    if (!targets && client->deadline && client_clock() >= client->deadline) {
        out_complain("the wait timed out: %s", (*error)->message);
        g_clear_error(error);
        return EXIT_PENDING;
    }
    if (!targets)
        return 1;
    if (args_has(args, "prompt"))
        JSON_EACH (target, targets)
            json_set_int(target, "prompt", args_number(args, "prompt", 0));
    int waited = waiting_run(args, client, targets, &how, error);
    return waited == EXIT_PENDING ? waited : state_worse_status(status, waited);
}

const struct command wait_command = {
    .name = "wait",
    .synopsis = "REF... [FLAG...]\n--group GROUP [FLAG...]",
    .summary = "Wait until prompts end or block, and print the answer",
    .details =
        "Waits for each agent's latest prompt. For several, it prints \"REF STATE\" lines. On a terminal "
        "it shows progress and puts a blocked agent's question to you. Ctrl-C ends only the wait.\n"
        "Exits with 0 for done, 1 failed, 3 blocked, 4 stopped, 5 lost, 6 no such REF, and 124 if the "
        "timeout ran out. For several, the first of 1, 5, 6, 4 and 3 that applies wins.",
    .operands = REFS_OPERANDS,
    .flags = FLAGS(
        REFS_GROUP_FLAG, {"any", .summary = "Return as soon as one has ended"},
        {"timeout", VALUE_DURATION, "DURATION", "Give up after this long; 0 only looks"},
        {"through-blocked", .summary = "Keep waiting while an agent is blocked"},
        {"prompt", VALUE_NUMBER, "N", "Wait for this prompt, not the latest", .traits = VALUE_FROM_ONE}),
    .examples = EXAMPLES({"Save the answer", "subagentctl wait 3f9c > answer.md"},
                         {"The first of a group", "subagentctl wait --group review --any --timeout 10m"}),
    .run = run,
};
