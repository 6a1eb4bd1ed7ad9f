/* Answering a blocked agent. An answer names the request that was on the screen, so it meets no later one. */
#include "ctl/top/actions.h"

#include "ctl/client/request.h"
#include "ctl/top/keys.h"

static void on_answered(struct top *top, json_object *params, json_object *result, const GError *error)
{
    top_complain(top, error);
}

static void answer(struct top *top, json_object *params, const char *text)
{
    json_set_str(params, "answer", text);
    request_add_environ(params);
    preview_unzoom(&top->preview);
    /* The selection goes back to the head of the list, and so to whoever needs a person next. */
    if (model_count(&top->model, "blocked") > 1)
        model_unselect(&top->model);
    link_request(top, "agent.answer", params, on_answered);
}

static bool turn_page(struct top *top, int key)
{
    return top->preview.zoomed && (key == FUNCTION_KEY(KEY_NPAGE) || key == FUNCTION_KEY(KEY_PPAGE)) &&
           keys_move(top, key);
}

static const struct question text_question = {"Enter answer|C-j new line|Up last text|Esc cancel", turn_page,
                                              .on_text = answer};

static bool choose_verdict(struct top *top, int key)
{
    if (key == 'y' || key == 'n')
        answer(top, prompt_close(&top->prompt), key == 'y' ? "allow" : "deny");
    else if (key == 'r')
        prompt_open(&top->prompt, &text_question, prompt_close(&top->prompt), "Deny, because:");
    else
        return top->preview.zoomed && keys_move(top, key);
    return true;
}

void action_answer(struct top *top, struct item *agent)
{
    static const struct question permission = {"y allow|n deny|r deny with a reason|Esc cancel",
                                               choose_verdict};
    json_object *request = json_get(agent->record, "request");
    if (!json_is(request, "kind", "permission") && !json_is(request, "kind", "question")) {
        action_attach(top, agent);
        return;
    }
    json_object *params = request_about(agent->id);
    json_set_str(params, "request", json_str(request, "id"));
    /* A diff or a log may be covering the request. */
    if (top->preview.view != VIEW_REQUEST) {
        preview_unzoom(&top->preview);
        preview_step(top);
    }
    /* Nobody should allow what they cannot see the end of. */
    if ((int)preview_lines(&top->preview, top->preview.width)->len >= top->preview.page_lines)
        preview_zoom(&top->preview, VIEW_REQUEST);
    if (json_is(request, "kind", "permission"))
        prompt_open(&top->prompt, &permission, params, "Allow %s to do this?", item_name(agent));
    else
        prompt_open(&top->prompt, &text_question, params, "Answer %s:", item_name(agent));
}
