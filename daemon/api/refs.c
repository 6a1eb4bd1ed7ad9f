#include "daemon/api/refs.h"

#include "common/text.h"
#include "daemon/api/methods.h"

#include <string.h>

enum {
    CANDIDATES_SHOWN = 8
};

const struct field ref_fields[] = {REF_FIELD, {0}};

struct agent *refs_find_agent(const char *ref, GError **error)
{
    struct agent *agent = g_uuid_string_is_valid(ref) ? agent_get(ref) : NULL;
    if (agent)
        return agent;
    g_autofree char *prefix = g_ascii_strdown(ref, -1), *shown = text_summary(ref, 80), *id = NULL;
    g_autoptr(GString) candidates = g_string_new(NULL);
    g_autoptr(store_rows) rows =
        store_query("SELECT id, name, state FROM agents WHERE name = ?2 OR (id >= ?1 AND id < ?1 || '~')",
                    "ss", *ref ? prefix : NULL, ref);
    int count = 0;
    for (; count <= CANDIDATES_SHOWN && store_next(rows); count++) {
        text_set(&id, store_text(rows, 0));
        if (count == CANDIDATES_SHOWN)
            g_string_append(candidates, "\n  and more");
        else
            g_string_append_printf(candidates, "\n  %.8s  %s (%s)", id, store_text(rows, 1),
                                   store_text(rows, 2));
    }
    if (count > 1)
        fail(error, ERR_AMBIGUOUS, "\"%s\" is ambiguous; it could be:%s", shown, candidates->str);
    else if (!id || !(agent = agent_get(id)))
        fail(error, ERR_NOT_FOUND, "no agent or job \"%s\" (see: subagentctl list --all)", shown);
    return agent;
}

struct agent *refs_agent_of(struct call *call, json_object *params)
{
    g_autoptr(GError) error = NULL;
    struct agent *agent = refs_find_agent(json_str(params, "ref"), &error);
    if (!agent)
        call_fail(call, error);
    else if (agent->rec.live)
        agent_step(agent);
    return agent;
}

static json_object *describe(const char *kind, const char *id, const char *name, int64_t prompt)
{
    json_object *target = json_object_new_object();
    json_set_str(target, "kind", kind);
    json_set_str(target, "id", id);
    json_set_str(target, "name", name);
    json_set(target, "prompt", prompt ? json_object_new_int64(prompt) : NULL);
    return target;
}

json_object *refs_resolve(const char *ref, GError **error)
{
    g_autoptr(agent_t) agent = refs_find_agent(ref, error);
    return agent ? describe("agent", agent->rec.id, agent->rec.name, agent->rec.last_prompt) : NULL;
}

static bool add_group(json_object *targets, const char *group, GError **error)
{
    size_t before = json_count(targets);
    g_autoptr(store_rows) rows = store_query(
        "SELECT id, name, last_prompt FROM agents WHERE \"group\" = ? ORDER BY serial", "s", group);
    while (store_next(rows))
        json_object_array_add(
            targets, describe("agent", store_text(rows, 0), store_text(rows, 1), store_int(rows, 2)));
    g_autofree char *shown = text_summary(group, 80);
    return json_count(targets) > before || fail(error, ERR_NOT_FOUND, "no agent is in group \"%s\"", shown);
}

static void resolve(struct call *call, json_object *params)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) result = json_load("{\"refs\": []}");
    json_object *targets = json_get(result, "refs");
    JSON_EACH (ref, json_get(params, "refs")) {
        json_object *target = refs_resolve(json_object_get_string(ref), &error);
        if (!target)
            break;
        json_object_array_add(targets, target);
    }
    if (error || (json_str(params, "group") && !add_group(targets, json_str(params, "group"), &error)))
        call_fail(call, error);
    else
        call_reply(call, g_steal_pointer(&result));
}

static const struct field resolve_params[] = {
    {"refs", FIELD_STRINGS},
    {"group", FIELD_STRING, "Adds every agent of this group"},
    {0},
};

static const struct field target_fields[] = {
    {"kind", FIELD_STRING, NULL, FIELD_REQUIRED, CHOICES("agent", "job")},
    {"id", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"name", FIELD_STRING, NULL, FIELD_NULLABLE},
    {"prompt", FIELD_INT, "An agent's latest prompt", FIELD_NULLABLE},
    {0},
};

static const struct field resolve_result[] = {
    {"refs", FIELD_ARRAY, NULL, FIELD_REQUIRED, NULL, target_fields},
    {0},
};

const struct method ref_methods[] = {
    {"ref.resolve", "Tells what each REF stands for", resolve, resolve_params, resolve_result},
    {0},
};
