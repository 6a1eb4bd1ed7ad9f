#include "common/journal.h"
#include "common/limits.h"
#include "common/tail.h"
#include "ctl/cli/args.h"

#include <string.h>
#include <unistd.h>

static void set_text(json_object *record, const char *key, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_set_str(record, key, valid);
}

/* Refusing a long answer would leave the prompt working for ever. */
static char *read_tail_of_stdin(GError **error)
{
    struct tail tail = {.limit = LIMIT_TAIL};
    char chunk[65536];
    ssize_t count;
    while ((count = TEMP_FAILURE_RETRY(read(STDIN_FILENO, chunk, sizeof chunk))) > 0)
        tail_append(&tail, chunk, (size_t)count);
    if (count < 0)
        fail_errno(error, "cannot read stdin");
    GString *text = g_string_new(NULL);
    for (struct tail_page page = {.more = true}; page.more;) {
        tail_read(&tail, page.cursor, true, &page);
        g_string_append(text, page.text->str);
        g_string_free(g_steal_pointer(&page.text), TRUE);
    }
    tail_clear(&tail);
    return g_string_free(text, count < 0);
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
        set_text(record, "name", *rest++);
    if (*rest) {
        g_autofree char *text = g_strjoinv(" ", (char **)rest);
        set_text(record, "text", text);
    } else if (is_end && !isatty(STDIN_FILENO)) {
        g_autofree char *text = read_tail_of_stdin(error);
        if (!text)
            return 1;
        json_set_str(record, "text", text);
    }
    return !journal_report(event, record, error);
}

const struct command signal_command = {
    .name = "signal",
    .synopsis = "ready|accepted|turn\ntool NAME [TEXT]\nblocked TEXT [--kind KIND]\ndone|failed [TEXT]",
    .summary = "Report from inside a custom harness's program",
    .details = "Without TEXT, done reads the answer from stdin, and failed the error; the last 8 MiB are "
               "kept. It only writes the agent's "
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
