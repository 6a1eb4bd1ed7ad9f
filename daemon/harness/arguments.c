#include "daemon/harness/arguments.h"

#include "daemon/config/settings.h"

void add_option(GStrvBuilder *argv, const char *flag, const char *value)
{
    if (value)
        g_strv_builder_add_many(argv, flag, value, NULL);
}

const char *permissions_word(json_object *spec, const char *const words[4])
{
    int rank = permission_rank(json_str(spec, "permissions"));
    return rank < 0 ? NULL : words[rank];
}

char *qualified_model(json_object *spec)
{
    const char *provider = json_str(spec, "provider"), *model = json_str(spec, "model");
    return provider ? g_strconcat(provider, "/", model, NULL) : g_strdup(model);
}
