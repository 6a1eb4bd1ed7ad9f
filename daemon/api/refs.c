#include "daemon/api/refs.h"

#include "common/text.h"
#include "daemon/api/methods.h"
#include "daemon/job/refs.h"

enum {
    CANDIDATES_SHOWN = 8
};

const struct field ref_fields[] = {REF_FIELD, {0}};

/* Sets `agent` or `job`. */
static bool find(const char *ref, struct agent **agent, json_object **job, GError **error)
{
    if (g_uuid_string_is_valid(ref) && (*agent = agent_get(ref)))
        return true;
    g_autoptr(json_object) jobs = job_candidates(ref, error);
    if (!jobs)
        return false;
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
    JSON_EACH (each, jobs)
        g_string_append_printf(candidates, "\n  %s  %s", json_str(each, "ref"),
                               json_str(each, "name") ? json_str(each, "name") : "");
    if ((size_t)count + json_count(jobs) > 1)
        return fail(error, ERR_AMBIGUOUS, "\"%s\" is ambiguous; it could be:%s", shown, candidates->str);
    return (*job = json_object_get(json_at(jobs, 0))) || (id && (*agent = agent_get(id))) ||
           fail(error, ERR_NOT_FOUND, "no agent or job \"%s\" (see: subagentctl list --all)", shown);
}

struct agent *refs_find_agent(const char *ref, GError **error)
{
    struct agent *agent = NULL;
    g_autoptr(json_object) job = NULL;
    if (find(ref, &agent, &job, error) && job)
        fail(error, ERR_USAGE, "%s is a job, and this needs an agent", json_str(job, "ref"));
    return agent;
}

json_object *refs_find_job(const char *ref, GError **error)
{
    g_autoptr(agent_t) agent = NULL;
    json_object *job = NULL;
    if (find(ref, &agent, &job, error) && agent)
        fail(error, ERR_USAGE, "%.8s is an agent, and this needs a job", agent->rec.id);
    return job;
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
    g_autoptr(agent_t) agent = NULL;
    g_autoptr(json_object) job = NULL;
    if (!find(ref, &agent, &job, error))
        return NULL;
    return agent ? describe("agent", agent->rec.id, agent->rec.name, agent->rec.last_prompt)
                 : describe("job", json_str(job, "ref"), json_str(job, "name"), 0);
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
    {"refs", FIELD_STRINGS, "Agents and jobs: ids, unique prefixes of them, or names"},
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
