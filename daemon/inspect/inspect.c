#include "daemon/inspect/inspect.h"

#include "common/file.h"
#include "common/paths.h"
#include "daemon/api/methods.h"
#include "daemon/config/config.h"
#include "daemon/harness/registry.h"
#include "daemon/inspect/aliases.h"
#include "daemon/job/cache.h"
#include "daemon/job/id.h"
#include "daemon/store/store.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* False without an error if there is no database yet. */
static bool open_store(GError **error)
{
    return file_size(path_database()) > 0 && store_open_to_read(path_database(), error);
}

static void add_entry(json_object *list, const char *id, const char *description)
{
    json_object *entry = json_object_new_object();
    json_set_str(entry, "id", id);
    json_set_str(entry, "description", description);
    json_object_array_add(list, entry);
}

static json_object *select_entries(const char *sql, const char *prefix)
{
    json_object *list = json_object_new_array();
    if (!open_store(NULL))
        return list;
    g_autoptr(store_rows) rows = store_query(sql, prefix ? "s" : "", prefix);
    while (store_next(rows))
        add_entry(list, store_text(rows, 0), store_text(rows, 1));
    return list;
}

/* With nothing typed, all agents would be too many to wait for. */
static json_object *list_refs(const char *prefix)
{
    return select_entries(
        "WITH likely AS (SELECT id, name, state FROM agents WHERE serial IN ("
        "  SELECT serial FROM agents WHERE live OR changes IS NOT NULL UNION ALL "
        "  SELECT serial FROM (SELECT serial FROM agents ORDER BY serial DESC LIMIT 200) UNION ALL "
        "  SELECT serial FROM agents WHERE id BETWEEN nullif(?1, '') AND ?1 || char(0x10ffff) UNION ALL "
        "  SELECT serial FROM agents WHERE name BETWEEN nullif(?1, '') AND ?1 || char(0x10ffff)"
        "    GROUP BY name HAVING count(*) = 1)) "
        "SELECT substr(id, 1, 8), name || ', ' || state FROM likely UNION ALL "
        "SELECT name, state FROM likely"
        "  WHERE NOT EXISTS (SELECT 1 FROM agents WHERE name = likely.name AND id != likely.id) UNION ALL "
        "SELECT host || ':' || id, coalesce(name || ', ', '') || state FROM jobs UNION ALL "
        "SELECT name, 'job, ' || state FROM jobs WHERE name IS NOT NULL GROUP BY name HAVING count(*) = 1",
        prefix);
}

static json_object *list_groups(const char *cwd)
{
    return select_entries("SELECT DISTINCT \"group\", NULL FROM agents WHERE \"group\" IS NOT NULL", NULL);
}

static json_object *list_hosts(const char *cwd)
{
    g_autoptr(GPtrArray) names = aliases_read(json_str(config(), "ssh_config"));
    g_auto(GStrv) used = open_store(NULL) ? cache_hosts() : NULL;
    for (char **host = used; host && *host; host++)
        g_ptr_array_add(names, g_strdup(*host));
    json_object *list = json_object_new_array();
    add_entry(list, HOST_LOCAL, "this machine");
    for (guint i = 0; i < names->len; i++)
        add_entry(list, names->pdata[i], NULL);
    return list;
}

static json_object *list_harnesses(const char *cwd)
{
    return catalog_harnesses(environ, cwd);
}

static json_object *check_health(const char *cwd)
{
    json_object *health = json_object_new_object();
    g_autoptr(GError) misconfigured = NULL;
    g_autoptr(GError) damaged = NULL;
    g_autoptr(GError) unknown = NULL;
    config_load(&misconfigured);
    if (json_str(config(), "harness"))
        harness_find(json_str(config(), "harness"), &unknown);
    if (open_store(&damaged))
        store_verify(&damaged);
    json_set_str(health, "config_error", misconfigured ? misconfigured->message : NULL);
    json_set_str(health, "harness_error", unknown ? unknown->message : NULL);
    json_set_str(health, "database_error", damaged ? damaged->message : NULL);
    json_set(health, "notify", json_object_get(json_at(json_get(config(), "notify"), 0)));
    json_set(health, "roles", catalog_roles(cwd));
    json_set(health, "harnesses", list_harnesses(cwd));
    return health;
}

static bool print(json_object *result, GError **error)
{
    g_autoptr(json_object) owned = result;
    store_close();
    return puts(json_text(owned)) >= 0 || fail_errno(error, "cannot write");
}

bool inspect(const char *subject, GError **error)
{
    static const struct {
        const char *name;
        json_object *(*describe)(const char *cwd);
    } subjects[] = {
        {"roles", catalog_roles}, {"harnesses", list_harnesses}, {"groups", list_groups},
        {"hosts", list_hosts},    {"health", check_health},
    };
    if (g_str_has_prefix(subject, "refs="))
        return print(list_refs(subject + strlen("refs=")), error);
    for (size_t i = 0; i < G_N_ELEMENTS(subjects); i++) {
        if (!g_str_equal(subjects[i].name, subject))
            continue;
        g_autofree char *cwd = g_get_current_dir();
        config_load(NULL);
        return print(subjects[i].describe(cwd), error);
    }
    return fail(error, ERR_USAGE, "cannot inspect \"%s\"", subject);
}
