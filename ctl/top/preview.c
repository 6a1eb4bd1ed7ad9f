#include "ctl/top/preview.h"

#include "common/duration.h"
#include "common/text.h"
#include "ctl/client/request.h"
#include "ctl/top/layout.h"
#include "ctl/top/top.h"

/* A run of keys or events makes one request. */
#define SETTLE 30
/* No event tells of output, so while there may be more we look again: less often, the longer it is the same.
 */
#define QUICKEST_LOOK 400
#define SLOWEST_LOOK (10 * SECOND)
#define TAIL_LINES 200
#define ZOOMED_LINES 2000

static void set_text(struct preview *preview, const char *text)
{
    text_set(&preview->text, text);
    g_clear_pointer(&preview->lines, g_ptr_array_unref);
}

static void start(struct preview *preview, enum view view, const char *id)
{
    set_text(preview, NULL);
    text_set(&preview->id, id);
    preview->view = view;
    preview->scroll = 0;
    preview->revision = preview->due = 0;
    preview->awaited = NULL;
}

void preview_clear(struct preview *preview)
{
    start(preview, VIEW_NOTHING, NULL);
}

void preview_zoom(struct preview *preview, enum view view)
{
    preview->zoomed = true;
    if (view > VIEW_NOTHING || view == VIEW_OUTPUT)
        start(preview, view, preview->id);
}

void preview_unzoom(struct preview *preview)
{
    preview->zoomed = false;
    preview->scroll = 0;
}

bool preview_is_tail(const struct preview *preview)
{
    return preview->view == VIEW_SCREEN || preview->view == VIEW_OUTPUT || preview->view == VIEW_CONVERSATION;
}

void preview_scroll(struct preview *preview, int lines)
{
    preview->scroll = MAX(preview->scroll + (preview_is_tail(preview) ? -lines : lines), 0);
}

/* A full-screen program leaves a gap above its input box, which would be all that a short preview shows. */
static void squeeze_blank_lines(GPtrArray *lines)
{
    for (guint i = lines->len; i-- > 1;)
        if (!*(char *)lines->pdata[i] && !*(char *)lines->pdata[i - 1])
            g_ptr_array_remove_index(lines, i);
}

GPtrArray *preview_lines(struct preview *preview, int width)
{
    if (preview->lines && preview->width == width)
        return preview->lines;
    g_clear_pointer(&preview->lines, g_ptr_array_unref);
    preview->width = width;
    preview->lines =
        layout_lines(preview->text ? preview->text : "", preview->view == VIEW_SCREEN ? 0 : width);
    if (preview->view == VIEW_SCREEN)
        squeeze_blank_lines(preview->lines);
    return preview->lines;
}

static char *text_of(const struct preview *preview, json_object *result)
{
    const char *text = json_str(result, "text"), *message = json_str(result, "message");
    GString *all = g_string_new(NULL);
    if (json_str(result, "note"))
        g_string_append_printf(all, "%s\n\n", json_str(result, "note"));
    text = text ? text : "";
    /* A failure's message may quote the output, from its second line on. */
    const char *quote = message ? strchr(message, '\n') : NULL;
    if (quote && g_str_has_prefix(text, quote + 1))
        g_string_append_len(all, message, quote + 1 - message);
    else if (message && !g_str_has_prefix(text, message))
        g_string_append_printf(all, "%s\n\n", message);
    g_string_append(all, text);
    if (preview->view == VIEW_DIFF && json_flag(result, "truncated"))
        g_string_append(all, "\n… (for the rest: subagentctl diff)");
    if (preview->view == VIEW_ANSWER && json_flag(result, "more"))
        g_string_append(all, "\n… (for the rest: subagentctl result)");
    return g_string_free(all, FALSE);
}

static void on_text(struct top *top, json_object *params, json_object *result, const GError *error)
{
    struct preview *preview = &top->preview;
    if (params != preview->awaited)
        return;
    preview->awaited = NULL;
    if (!top->link.client.connected)
        return;
    g_autofree char *text = error ? g_strdup(error->message) : text_of(preview, result);
    bool changed = g_strcmp0(text, preview->text) != 0;
    if (changed)
        set_text(preview, text);
    preview->pause = changed ? QUICKEST_LOOK : MIN(preview->pause * 2, SLOWEST_LOOK);
    struct item *item = model_selected(&top->model);
    bool goes_on = item && (item_in_progress(item) || preview->view == VIEW_SCREEN);
    if (goes_on && !preview->due && (preview->view == VIEW_SCREEN || preview->view == VIEW_OUTPUT))
        preview->due = client_clock() + preview->pause;
}

static void fetch(struct top *top, const struct item *item)
{
    static const char *const methods[] = {
        [VIEW_SCREEN] = "agent.peek",       [VIEW_ANSWER] = "agent.result", [VIEW_OUTPUT] = "job.logs",
        [VIEW_CONVERSATION] = "agent.logs", [VIEW_DIFF] = "agent.diff",
    };
    struct preview *preview = &top->preview;
    json_object *params = request_about(item->id);
    if (preview->view == VIEW_OUTPUT || preview->view == VIEW_CONVERSATION)
        json_set_int(params, "tail", preview->zoomed ? ZOOMED_LINES : TAIL_LINES);
    if (preview->view == VIEW_OUTPUT || preview->view == VIEW_DIFF)
        request_add_environ(params);
    preview->due = 0;
    preview->awaited = params;
    link_request(top, methods[preview->view], params, on_text);
}

static enum view view_of(const struct item *item)
{
    if (!item)
        return VIEW_NOTHING;
    if (item->is_job)
        return VIEW_OUTPUT;
    json_object *request = json_get(item->record, "request");
    if (json_is(request, "kind", "permission") || json_is(request, "kind", "question"))
        return VIEW_REQUEST;
    if (g_str_equal(item->state, "queued"))
        return VIEW_NOTHING;
    return request || item_in_progress(item) ? VIEW_SCREEN : VIEW_ANSWER;
}

int64_t preview_step(struct top *top)
{
    struct preview *preview = &top->preview;
    if (preview->zoomed && preview->view == VIEW_HELP)
        return 0;
    struct item *item = model_selected(&top->model);
    bool same = item && g_strcmp0(item->id, preview->id) == 0;
    preview->zoomed = preview->zoomed && same;
    enum view view = preview->zoomed && preview->view > VIEW_NOTHING ? preview->view : view_of(item);
    if (!same || view != preview->view)
        start(preview, view, item ? item->id : NULL);
    if (!item || item->revision == preview->revision) {
        /* Nothing new is known. */
    } else if (view == VIEW_REQUEST) {
        set_text(preview, json_str(json_get(item->record, "request"), "text"));
    } else if (view == VIEW_NOTHING) {
        set_text(preview, json_str(item->record, "message"));
    } else if (view != VIEW_DIFF || !preview->revision) {
        preview->pause = QUICKEST_LOOK;
        preview->due = MIN(preview->due ? preview->due : INT64_MAX, client_clock() + SETTLE);
    }
    preview->revision = item ? item->revision : 0;
    if (!top->link.client.connected || preview->awaited || !item)
        return 0;
    if (preview->due && client_clock() >= preview->due)
        fetch(top, item);
    return preview->due;
}
