#include "daemon/store/keys.h"

#include "common/duration.h"
#include "daemon/store/store.h"

json_object *keys_recall(const char *method, const char *key)
{
    g_autofree char *result =
        key ? store_get_text("SELECT result FROM keys WHERE method = ? AND key = ?", "ss", method, key)
            : NULL;
    return json_load(result);
}

void keys_remember(const char *method, const char *key, json_object *result)
{
    if (key)
        store_write("INSERT OR REPLACE INTO keys VALUES (?, ?, ?, ?)", "ssij", method, key, now_ms(), result);
}

bool keys_claim(const char *method, const char *key, const char *subject)
{
    g_autofree char *scope = g_strconcat(method, " ", subject, NULL);
    g_autoptr(json_object) earlier = keys_recall(scope, key);
    g_autoptr(json_object) nothing = json_object_new_object();
    if (!earlier)
        keys_remember(scope, key, nothing);
    return !earlier;
}

void keys_expire(int64_t before)
{
    store_write("DELETE FROM keys WHERE time < ?", "i", before);
}
