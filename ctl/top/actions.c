#include "ctl/top/actions.h"

#include "common/duration.h"
#include "ctl/client/request.h"
#include "ctl/client/window.h"
#include "ctl/render/format.h"

#include <inttypes.h>
#include <string.h>

#define NAME_WIDTH 24
#define WINDOW_PATIENCE (10 * SECOND)

static char *short_name(const struct item *item)
{
    return format_fit(item_name(item), NAME_WIDTH);
}

static void on_done(struct top *top, json_object *params, json_object *result, const GError *error)
{
    if (!top_complain(top, error) && json_str(result, "note"))
        top_notify(top, STYLE_YELLOW, "%s", json_str(result, "note"));
}

void action_attach(struct top *top, struct item *agent)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *id = g_strdup(agent->id);
    if (link_open(top, &error)) {
        screen_leave();
        top->link.client.deadline = client_clock() + WINDOW_PATIENCE;
        window_attach(&top->link.client, id, false, &error);
        top->link.client.deadline = 0;
        screen_enter();
    }
    top_complain(top, error);
}

static void on_sent(struct top *top, json_object *params, json_object *result, const GError *error)
{
    if (!top_complain(top, error))
        top_notify(top, STYLE_GREEN, "Sent as prompt %" PRId64, json_int(result, "prompt"));
}

static void send_text(struct top *top, json_object *params, const char *text)
{
    json_set_str(params, "prompt", text);
    request_add_environ(params);
    link_request(top, "agent.send", params, on_sent);
}

void action_send(struct top *top, struct item *agent)
{
    static const struct question question = {"Enter send|C-j new line|Up last text|Esc cancel",
                                             .on_text = send_text};
    g_autofree char *name = short_name(agent);
    prompt_open(&top->prompt, &question, request_about(agent->id), "Send to %s:", name);
}

static void on_merged(struct top *top, json_object *params, json_object *result, const GError *error)
{
    const char *commit = json_str(result, "commit"), *note = json_str(result, "note");
    if (top_complain(top, error))
        return;
    if (commit)
        top_notify(top, STYLE_GREEN, "Merged into %s as %.8s: %s\n%s", json_str(result, "into"), commit,
                   json_str(result, "summary"), note ? note : "");
    else
        top_notify(top, STYLE_YELLOW, "Nothing to merge into %s\n%s", json_str(result, "into"),
                   note ? note : "");
}

static bool confirm_merge(struct top *top, int key)
{
    if (key != 'y' && key != 's')
        return false;
    json_object *params = prompt_close(&top->prompt);
    json_set_bool(params, "squash", key == 's');
    preview_unzoom(&top->preview);
    top_notify(top, STYLE_DIM, "Merging…");
    link_request(top, "agent.merge", params, on_merged);
    return true;
}

void action_merge(struct top *top, struct item *agent)
{
    static const struct question question = {"y merge|s squash|n cancel", confirm_merge};
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) params = request_about(agent->id);
    request_add_caller(params, NULL, &error);
    if (top_complain(top, error))
        return;
    g_autofree char *name = short_name(agent), *place = g_path_get_basename(json_str(params, "cwd"));
    prompt_open(&top->prompt, &question, g_steal_pointer(&params), "Merge %s into the current branch of %s?",
                name, place);
}

void action_interrupt(struct top *top, struct item *agent)
{
    json_object *params = request_about(agent->id);
    request_add_environ(params);
    link_request(top, "agent.interrupt", params, on_done);
}

void action_resume(struct top *top, struct item *agent)
{
    json_object *params = request_about(agent->id);
    request_add_environ(params);
    link_request(top, "agent.resume", params, on_done);
}

static bool confirm(struct top *top, int key, const char *agent_method, const char *job_method)
{
    if (key != 'y')
        return false;
    json_object *params = prompt_close(&top->prompt);
    bool is_job = strchr(json_str(params, "ref"), ':') != NULL;
    request_add_environ(params);
    link_request(top, is_job ? job_method : agent_method, params, on_done);
    return true;
}

static bool confirm_stop(struct top *top, int key)
{
    return confirm(top, key, "agent.stop", "job.stop");
}

static bool confirm_removal(struct top *top, int key)
{
    return confirm(top, key, "agent.remove", "job.remove");
}

void action_stop(struct top *top, struct item *item)
{
    static const struct question question = {"y stop|n cancel", confirm_stop};
    g_autofree char *name = short_name(item);
    prompt_open(&top->prompt, &question, request_about(item->id), "Stop %s?", name);
}

void action_remove(struct top *top, struct item *item)
{
    static const struct question question = {"y forget|n cancel", confirm_removal};
    g_autofree char *name = short_name(item);
    prompt_open(&top->prompt, &question, request_about(item->id), "Forget %s and its output?", name);
}
