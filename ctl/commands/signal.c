#include "common/file.h"
#include "common/journal.h"
#include "common/limits.h"
#include "ctl/cli/args.h"

#include <string.h>
#include <unistd.h>

static void set_text(json_object *record, const char *key, const char *text, gssize length)
{
    g_autofree char *valid = g_utf8_make_valid(text, length);
    json_set_str(record, key, valid);
}

static int run(const struct args *args, struct client *client, GError **error)
{
    const char *event = args->operands[0], *const *rest = args->operands + 1;
    bool is_tool = strcmp(event, "tool") == 0, is_blocked = strcmp(event, "blocked") == 0;
    bool is_end = g_strv_contains(CHOICES("done", "failed"), event);
    if ((is_tool || is_blocked) && !*rest)
        return args_misused(args, error, "%s is missing", is_tool ? "NAME" : "TEXT");
    if (!is_tool && !is_blocked && !is_end && *rest)
        return args_misused(args, error, "unexpected argument \"%s\"", *rest);

    if (!is_blocked && args_has(args, "kind"))
        return args_misused(args, error, "--kind is only for blocked");

    g_autoptr(json_object) record = args_params(args);
    if (is_tool)
        set_text(record, "name", *rest++, -1);
    if (*rest) {
        g_autofree char *text = g_strjoinv(" ", (char **)rest);
        set_text(record, "text", text, -1);
    } else if (is_end && !isatty(STDIN_FILENO)) {
        size_t length;
        g_autofree char *text = fd_read(STDIN_FILENO, "the text on stdin", LIMIT_TAIL, &length, error);
        if (!text)
            return 1;
        set_text(record, "text", text, (gssize)length);
    }
    return !journal_report(event, record, error);
}

const struct command signal_command = {
    .name = "signal",
    .synopsis = "ready|accepted|turn\ntool NAME [TEXT]\nblocked TEXT [--kind KIND]\ndone|failed [TEXT]",
    .summary = "Report from inside a custom harness's program",
    .details =
        "Without TEXT, done reads the answer from stdin, and failed the error. It only writes the agent's "
        "journal, so it works while the daemon is down.",
    .operands =
        OPERANDS({"EVENT", VALUE_TEXT,
                  .choices = CHOICES("ready", "accepted", "turn", "tool", "blocked", "done", "failed")},
                 {"TEXT", VALUE_TEXT, VALUE_OPTIONAL | VALUE_MANY}),
    .flags = FLAGS({"kind", VALUE_TEXT, "KIND", "What blocks it, if not a question", "name",
                    .choices = CHOICES("question", "permission", "dialog", "login")}),
    .examples = EXAMPLES({"Show what is running", "subagentctl signal tool Bash \"npm test\""},
                         {"End the prompt", "subagentctl signal done < answer.md"}),
    .without_json = true,
    .run = run,
};
