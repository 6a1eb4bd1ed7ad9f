#include "ctl/cli/pages.h"

#include "ctl/cli/access.h"
#include "ctl/render/output.h"

/* Larger ones cost the daemon fresh memory each. A job's stay large, since each is a trip to its host. */
enum {
    AGENT_PAGE = 128 * 1024
};

static void print_json(json_object *first, const GString *text, int64_t cursor, int64_t dropped)
{
    g_autoptr(json_object) page = first ? json_object_get(first) : json_object_new_object();
    json_set(page, "text", json_object_new_string_len(text->str, (int)text->len));
    json_set_int(page, "cursor", cursor);
    json_set_int(page, "dropped_bytes", dropped);
    json_object_object_del(page, "more");
    json_object_object_del(page, "ended");
    out_json(page);
}

bool pages_print(struct client *client, const struct pages *pages, GError **error)
{
    json_object *params = pages->params;
    g_autoptr(GString) gathered = g_string_new(NULL);
    /* With `all` it would give exact bytes, which neither JSON nor a terminal can take. */
    json_set_bool(params, "raw", !json_flag(params, "all") || !(pages->json || out_is_terminal(stdout)));
    if (g_str_has_prefix(pages->method, "agent."))
        json_set_int(params, "limit", AGENT_PAGE);
    int64_t dropped = 0, end = INT64_MAX;
    for (bool first = true, last = false; !last; first = false) {
        g_autoptr(json_object) page = first && pages->first
                                          ? json_object_get(pages->first)
                                          : access_ask(client, pages->method, json_object_get(params), error);
        if (!page)
            return false;
        json_object *text = json_get(page, "text");
        int64_t cursor = json_int(page, "cursor");
        if (first && !pages->follow && json_get(page, "size"))
            end = json_int(page, "size");
        last = cursor >= end || (!json_flag(page, "more") && (!pages->follow || json_flag(page, "ended")));
        dropped += json_int(page, "dropped_bytes");
        if (pages->json)
            g_string_append_len(gathered, json_object_get_string(text), json_object_get_string_len(text));
        else
            out_text(text);
        if (pages->json && (last || (pages->follow && gathered->len))) {
            print_json(pages->first, gathered, cursor, dropped);
            g_string_truncate(gathered, 0);
            dropped = 0;
        }
        if (!out_flush(error))
            return false;
        /* The first request never waits, so that --tail has become a cursor before the daemon can restart. */
        json_object_object_del(params, "tail");
        json_set_int(params, "from", cursor);
        if (pages->follow)
            json_set_bool(params, "wait", true);
    }
    return true;
}
