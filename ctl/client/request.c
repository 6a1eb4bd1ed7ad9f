#include "ctl/client/request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

json_object *request_about(const char *ref)
{
    json_object *params = json_object_new_object();
    json_set_str(params, "ref", ref);
    return params;
}

void request_add_environ(json_object *params)
{
    json_object *env = json_object_new_array();
    for (char **entry = environ; *entry; entry++)
        if (**entry != '=' && strchr(*entry, '='))
            json_object_array_add(env, json_object_new_string(*entry));
    json_set(params, "environ", env);
}

bool request_add_caller(json_object *params, const char *directory, GError **error)
{
    g_autofree char *cwd = realpath(directory ? directory : ".", NULL);
    if (!cwd)
        return fail(error, ERR_USAGE, "cannot use %s: %s", directory ? directory : "the current directory",
                    g_strerror(errno));
    json_set_str(params, "cwd", cwd);
    request_add_environ(params);
    return true;
}

void request_add_key(json_object *params)
{
    if (json_get(params, "key"))
        return;
    g_autofree char *key = g_uuid_string_random();
    json_set_str(params, "key", key);
}

json_object *request_once(struct client *client, const char *method, json_object *params, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_object *result = client_call(client, method, params, &cause);
    if (cause)
        fail(error, error_code(cause), "%s%s", cause->message,
             client->lost ? "; check whether this took effect before you repeat it" : "");
    return result;
}

json_object *request_resolve(struct client *client, const char *ref, GError **error)
{
    json_object *params = json_object_new_object();
    json_set(params, "refs", json_from_strv((const char *const[]){ref, NULL}));
    g_autoptr(json_object) result = client_ask(client, "ref.resolve", params, error);
    return json_object_get(json_at(json_get(result, "refs"), 0));
}

char *request_method(json_object *target, const char *verb)
{
    return g_strconcat(json_str(target, "kind"), ".", verb, NULL);
}

static void append_text(GString *text, json_object *page)
{
    json_object *part = json_get(page, "text");
    g_string_append_len(text, json_object_get_string(part), json_object_get_string_len(part));
}

bool request_whole_answer(struct client *client, json_object *outcome, GError **error)
{
    if (!json_flag(outcome, "more"))
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    append_text(text, outcome);
    while (json_flag(outcome, "more")) {
        json_object *params = request_about(json_str(outcome, "id"));
        json_set_int(params, "prompt", json_int(outcome, "prompt"));
        json_set_int(params, "from", json_int(outcome, "cursor"));
        json_set_bool(params, "raw", true);
        g_autoptr(json_object) page = client_ask(client, "agent.result", params, error);
        if (!page)
            return false;
        append_text(text, page);
        json_set_int(outcome, "cursor", json_int(page, "cursor"));
        json_set_bool(outcome, "more", json_flag(page, "more"));
    }
    json_set(outcome, "text", json_object_new_string_len(text->str, (int)text->len));
    return true;
}
