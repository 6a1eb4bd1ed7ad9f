/* Starting an agent: one prompt, in whose label Tab and Shift-Tab choose the role and the harness. */
#include "ctl/top/actions.h"

#include "ctl/client/request.h"

static void on_spawned(struct top *top, json_object *params, json_object *result, const GError *error)
{
    if (top_complain(top, error))
        return;
    g_auto(GStrv) warnings = json_to_strv(json_get(result, "warnings"));
    g_autofree char *lines = g_strjoinv("\n", warnings);
    top_notify(top, *lines ? STYLE_YELLOW : STYLE_GREEN, "Spawned %.8s\n%s", json_str(result, "id"), lines);
    /* Its first event may come before this reply or after it. */
    if (!top->prompt.question && !top->preview.zoomed)
        model_expect(&top->model, json_str(result, "id"));
}

static void spawn(struct top *top, json_object *params, const char *text)
{
    json_set_str(params, "prompt", text);
    link_request(top, "agent.spawn", params, on_spawned);
}

/* The usable entry that follows `current`, or the first for NULL. NULL after the last. */
static const char *next_entry(json_object *entries, const char *current)
{
    JSON_EACH (entry, entries) {
        if (!current && !json_str(entry, "error"))
            return json_str(entry, "id");
        if (current && json_is(entry, "id", current))
            current = NULL;
    }
    return NULL;
}

static void relabel(struct prompt *prompt)
{
    const char *harness = json_str(prompt->params, "harness");
    g_free(prompt->label);
    prompt->label = g_strdup_printf("New %s%s%s:", json_str(prompt->params, "role"), harness ? " on " : "",
                                    harness ? harness : "");
}

static bool choose(struct top *top, int key)
{
    json_object *params = top->prompt.params;
    if (key == '\t') {
        const char *role = next_entry(top->roles, json_str(params, "role"));
        json_set_str(params, "role", role ? role : next_entry(top->roles, NULL));
    } else if (key == FUNCTION_KEY(KEY_BTAB)) {
        json_set_str(params, "harness", next_entry(top->harnesses, json_str(params, "harness")));
    } else {
        return false;
    }
    relabel(&top->prompt);
    return true;
}

static bool refresh_catalog(struct top *top, const char *method, const char *key, json_object *caller,
                            json_object **slot, GError **error)
{
    g_autoptr(json_object) result = link_call(top, method, json_object_get(caller), error);
    if (!result)
        return false;
    json_object_put(*slot);
    *slot = json_object_get(json_get(result, key));
    return true;
}

void action_spawn(struct top *top, struct item *unused)
{
    static const struct question question = {"Enter spawn|Tab role|S-Tab harness|C-j new line|Esc cancel",
                                             choose, .on_text = spawn};
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) params = json_object_new_object();
    if (!request_add_caller(params, NULL, &error) ||
        !refresh_catalog(top, "role.list", "roles", params, &top->roles, &error) ||
        !refresh_catalog(top, "harness.list", "harnesses", params, &top->harnesses, &error)) {
        top_complain(top, error);
        return;
    }
    json_set_str(params, "role", "general");
    prompt_open(&top->prompt, &question, g_steal_pointer(&params), "%s", "");
    relabel(&top->prompt);
}
