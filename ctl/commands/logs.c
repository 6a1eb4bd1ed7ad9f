#include "ctl/cli/args.h"
#include "ctl/client/request.h"
#include "ctl/render/output.h"

static void print_json(const GString *text, int64_t cursor, int64_t dropped)
{
    g_autoptr(json_object) page = json_object_new_object();
    json_set(page, "text", json_object_new_string_len(text->str, (int)text->len));
    json_set_int(page, "cursor", cursor);
    json_set_int(page, "dropped_bytes", dropped);
    out_json(page);
}

static int run(const struct args *args, struct client *client, GError **error)
{
    bool follow = args_has(args, "follow");
    g_autoptr(json_object) target = request_resolve(client, args->operands[0], error);
    if (!target)
        return 1;
    g_autofree char *method = request_method(target, "logs");
    g_autoptr(json_object) params = args_params(args);
    json_set_str(params, "ref", json_str(target, "id"));

    g_autoptr(GString) gathered = g_string_new(NULL);
    int64_t dropped = 0;
    for (bool last = false; !last;) {
        g_autoptr(json_object) page = client_ask(client, method, json_object_get(params), error);
        if (!page)
            return 1;
        json_object *text = json_get(page, "text");
        last = !json_flag(page, "more") && (!follow || json_flag(page, "ended"));
        dropped += json_int(page, "dropped_bytes");
        if (args->json)
            g_string_append_len(gathered, json_object_get_string(text), json_object_get_string_len(text));
        else
            out_text(text);
        if (args->json && (last || (follow && gathered->len))) {
            print_json(gathered, json_int(page, "cursor"), dropped);
            g_string_truncate(gathered, 0);
            dropped = 0;
        }
        if (!out_flush(error))
            return 1;
        /* The first request never waits, so that --tail has become a cursor before the daemon can restart. */
        json_object_object_del(params, "tail");
        json_set_int(params, "from", json_int(page, "cursor"));
        json_set_bool(params, "wait", follow);
    }
    return 0;
}

const struct command logs_command = {
    .name = "logs",
    .synopsis = "REF [FLAG...]",
    .summary = "Print an agent's conversation or a command's output",
    .details = "With --json it prints text, cursor and dropped_bytes; give that cursor to --from to read on. "
               "With --follow as well, there is one such object on each line.",
    .operands = OPERANDS({"REF", VALUE_REF}),
    .flags = FLAGS({"follow", .summary = "Go on printing until the work has ended", .letter = 'f'},
                   {"tail", VALUE_NUMBER, "N", "Start with the last N lines", "tail", 'n'},
                   {"from", VALUE_NUMBER, "CURSOR", "Start at this cursor", "from"}),
    .examples = EXAMPLES({"Watch it work", "subagentctl logs -f 3f9c"},
                         {"The end", "subagentctl logs 3f9c --tail 20"}),
    .run = run,
};
