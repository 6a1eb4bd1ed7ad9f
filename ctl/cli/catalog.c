#include "ctl/cli/catalog.h"

#include "ctl/client/request.h"

int catalog_print(const struct args *args, struct client *client, const char *method, const char *member,
                  const struct column *columns, void (*row)(struct table *table, json_object *item),
                  GError **error)
{
    g_autoptr(json_object) params = json_object_new_object();
    if (!request_add_caller(params, args_value(args, "directory"), error))
        return 1;
    g_autoptr(json_object) result = client_ask(client, method, json_object_get(params), error);
    if (!result)
        return 1;
    if (args->json) {
        out_json(json_get(result, member));
        return 0;
    }
    g_autoptr(table_t) table = table_new(columns);
    JSON_EACH (item, json_get(result, member))
        row(table, item);
    table_print(table);
    return 0;
}
