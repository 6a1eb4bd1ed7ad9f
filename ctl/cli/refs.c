#include "ctl/cli/refs.h"

#include "ctl/cli/access.h"
#include "ctl/client/request.h"
#include "ctl/render/format.h"

struct found {
    json_object *targets;
    GHashTable *ids;
};

static void add(struct found *found, json_object *target, const char *ref)
{
    if (!json_str(target, "id") || !g_hash_table_add(found->ids, g_strdup(json_str(target, "id"))))
        return;
    json_set_str(target, "ref", ref ? ref : format_id(json_str(target, "id")).text);
    json_object_array_add(found->targets, json_object_get(target));
}

json_object *refs_resolve(const struct args *args, struct client *client, int *status, GError **error)
{
    const char *group = args_value(args, "group");
    if (!args->count && !group) {
        args_misused(args, error, "REF is missing");
        return NULL;
    }
    g_autoptr(json_object) targets = json_object_new_array();
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct found found = {targets, ids};
    for (const char **ref = args->operands; *ref; ref++) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(json_object) target = request_resolve(client, *ref, &cause);
        if (cause && (error_code(cause) != ERR_NOT_FOUND || (args->count == 1 && !group))) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        if (cause) {
            out_complain("%s", cause->message);
            *status = EXIT_MISSING;
        }
        if (!access_unlock(client, target, error))
            return NULL;
        add(&found, target, *ref);
    }
    if (group) {
        json_object *params = json_object_new_object();
        json_set_str(params, "group", group);
        g_autoptr(json_object) result = client_ask(client, "ref.resolve", params, error);
        if (!result)
            return NULL;
        if (!json_count(json_get(result, "refs"))) {
            fail(error, ERR_NOT_FOUND, "no agent is in the group \"%s\" (see: subagentctl list --all)",
                 group);
            return NULL;
        }
        JSON_EACH (target, json_get(result, "refs"))
            add(&found, target, NULL);
    }
    return g_steal_pointer(&targets);
}

static int report(json_object *target, json_object *reply, const struct action *action, json_object *results)
{
    g_autoptr(GError) error = NULL;
    json_object *result = client_result(reply, &error);
    if (!result) {
        out_complain("%s", error->message);
        return error_exit_status(error);
    }
    const char *name = json_str(target, "name");
    /* A job that is stopped may have been over already, or may go on. Its note says which. */
    if (!json_get(result, "job") || !json_str(result, "note"))
        out_hint("%s %s %s", action->past, format_id(json_str(target, "id")).text, name ? name : "");
    if (json_str(result, "note"))
        out_complain("%s", json_str(result, "note"));
    json_set_str(result, "id", json_str(target, "id"));
    json_object_array_add(results, json_object_get(result));
    return 0;
}

/* An action on its way to all targets. Each of them keeps its `key`, its `tries` and whether it is
 * `answered`. */
struct batch {
    const struct args *args;
    const struct action *action;
    json_object *targets, *results;
    int status;
};

static bool send_action(const struct batch *batch, struct client *client, json_object *target, GError **error)
{
    json_object *params = args_params(batch->args);
    json_set_str(params, "ref", json_str(target, "id"));
    if (json_is(target, "kind", "job")) {
        json_object_object_del(params, "tree");
        access_add(params);
    } else {
        request_add_environ(params);
    }
    if (json_is(target, "kind", "agent") && !batch->action->removes) {
        request_add_key(target);
        json_set_str(params, "key", json_str(target, "key"));
    }
    json_set_int(target, "tries", json_int(target, "tries") + 1);
    g_autofree char *method = request_method(target, batch->action->verb);
    return client_send(client, method, params, error);
}

/* One connection's attempt at the targets that have had no answer. */
static bool apply_to_rest(struct batch *batch, struct client *client, GError **error)
{
    /* Enough for their waits to overlap, and well below the daemon's limit on one client's open calls. */
    const size_t at_once = 256;
    g_autoptr(json_object) rest = json_object_new_array();
    JSON_EACH (target, batch->targets)
        if (!json_flag(target, "answered"))
            json_object_array_add(rest, json_object_get(target));

    int64_t first_call = client->last_id + 1;
    for (size_t sent = 0, answered = 0; answered < json_count(rest); answered++) {
        for (; sent < MIN(json_count(rest), answered + at_once); sent++)
            if (!send_action(batch, client, json_at(rest, sent), error))
                return false;
        g_autoptr(json_object) reply = NULL;
        if (!client_next(client, 0, NULL, &reply, error))
            return false;
        json_object *target = json_at(rest, (size_t)(json_int(reply, "id") - first_call));
        if (!target)
            return client_result(reply, error) &&
                   fail(error, ERR_FAILED, "the daemon answered another request");
        json_set_bool(target, "answered", true);
        bool went_before = batch->action->removes && json_int(target, "tries") > 1 &&
                           json_int(json_get(reply, "error"), "code") == ERR_NOT_FOUND;
        if (went_before)
            json_set(reply, "result", json_load("{\"note\": null}"));
        batch->status =
            state_worse_status(batch->status, report(target, reply, batch->action, batch->results));
    }
    return true;
}

int refs_apply(const struct args *args, struct client *client, json_object *targets,
               const struct action *action, GError **error)
{
    JSON_EACH (target, targets)
        if (action->agents_only && !json_is(target, "kind", "agent"))
            return args_misused(args, error, "%s is not an agent", json_str(target, "id"));

    g_autoptr(json_object) results = json_object_new_array();
    struct batch batch = {args, action, targets, results};
    while (!apply_to_rest(&batch, client, error))
        if (!client_recover(client, error))
            return 1;
    if (args->json)
        out_json(results);
    return batch.status;
}

int refs_run(const struct args *args, struct client *client, const struct action *action, GError **error)
{
    int status = 0;
    g_autoptr(json_object) targets = refs_resolve(args, client, &status, error);
    return targets ? state_worse_status(status, refs_apply(args, client, targets, action, error)) : 1;
}
