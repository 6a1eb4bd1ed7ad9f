#include "common/text.h"
#include "ctl/cli/args.h"
#include "ctl/client/request.h"
#include "ctl/render/format.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NAME_WIDTH 20

struct reader {
    const struct args *args;
    const char *id;
    int64_t cursor; /* -1 until it is known */
    bool follow;
    bool from_oldest; /* nothing has been read yet, and no --since was given */
};

static void append_word(GString *line, enum style style, const char *text)
{
    if (text_is_blank(text))
        return;
    g_autofree char *plain = text_summary(text, 100);
    out_styled(g_string_append(line, "  "), stdout, style, plain);
}

static void print_line(json_object *event)
{
    const char *type = json_str(event, "type");
    g_autofree char *noun = g_strndup(type, strcspn(type, "."));
    json_object *subject = json_get(event, noun);
    const char *state = json_str(subject, "state");
    time_t seconds = (time_t)(json_int(event, "time") / 1000);
    char when[32];
    strftime(when, sizeof when, "%b %d %T", localtime_r(&seconds, &(struct tm){0}));
    g_autofree char *name = text_summary(json_str(subject, "name") ? json_str(subject, "name") : "", 100);

    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%-4" PRId64, json_int(event, "seq"));
    append_word(line, STYLE_DIM, when);
    append_word(line, STYLE_PLAIN, format_id(json_str(event, "id")).text);
    append_word(line, STYLE_BOLD, name);
    if (*name && format_width(name) < NAME_WIDTH)
        g_string_append_printf(line, "%*s", (int)(NAME_WIDTH - format_width(name)), "");
    if (!g_str_has_suffix(type, ".state"))
        append_word(line, STYLE_DIM, type);
    append_word(line, state_find(state)->style, state);
    append_word(line, STYLE_PLAIN,
                format_doing(state, json_str(subject, "reason"), json_str(subject, "tool")));
    if (json_int(event, "missed"))
        g_string_append_printf(line, "  %" PRId64 " events are no longer kept", json_int(event, "missed"));
    puts(line->str);
}

static bool is_wanted(const struct reader *reader, json_object *event)
{
    if (json_is(event, "type", "events.gap"))
        return !reader->from_oldest;
    return !json_is(event, "type", "agent.progress") || args_has(reader->args, "progress");
}

static bool read_events(struct reader *reader, struct client *client, GError **error)
{
    json_object *params = json_object_new_object();
    if (reader->cursor >= 0)
        json_set_int(params, "since", reader->cursor);
    if (reader->id)
        json_set_str(params, "id", reader->id);
    g_autoptr(json_object) subscribed = client_call(client, "events.subscribe", params, error);
    if (!subscribed)
        return false;
    int64_t newest = json_int(subscribed, "backlog_end");
    if (reader->cursor < 0 || reader->cursor > newest)
        reader->cursor = newest;

    while (reader->follow || reader->cursor < newest) {
        struct pollfd output = {STDOUT_FILENO};
        g_autoptr(json_object) message = NULL;
        if (!client_next(client, 0, &output, &message, error))
            return false;
        if (!message)
            _exit(128 + SIGPIPE);
        json_object *event = json_get(message, "params");
        if (is_wanted(reader, event))
            (reader->args->json ? out_json : print_line)(event);
        reader->cursor = json_int(event, "seq");
        reader->from_oldest = false;
        if (reader->cursor >= newest && !out_flush(error))
            return false;
    }
    return true;
}

static int run(const struct args *args, struct client *client, GError **error)
{
    g_autoptr(json_object) target = args->count ? request_resolve(client, args->operands[0], error) : NULL;
    if (args->count && !target)
        return 1;
    bool follow = args_has(args, "follow");
    struct reader reader = {args, json_str(target, "id"), args_number(args, "since", follow ? -1 : 0), follow,
                            !follow && !args_has(args, "since")};
    while (!read_events(&reader, client, error))
        if (!client_recover(client, error))
            return 1;
    return 0;
}

const struct command events_command = {
    .name = "events",
    .synopsis = "[REF] [FLAG...]",
    .summary = "Print what has happened, or follow it",
    .details =
        "Each event has a sequence number, which outlasts the daemon. With --json there is one object on "
        "each line.",
    .operands = OPERANDS({"REF", VALUE_REF, VALUE_OPTIONAL}),
    .flags = FLAGS({"follow", .summary = "Print new events as they come", .letter = 'f'},
                   {"since", VALUE_NUMBER, "SEQ", "Start after this sequence number"},
                   {"progress", .summary = "Include agent.progress, for each turn and tool"}),
    .examples = EXAMPLES({"One agent's history", "subagentctl events 3f9c"},
                         {"Go on where a script left off", "subagentctl events -f --since 1200 --json"}),
    .run = run,
};
