#include "daemon/config/foreign.h"

#include "common/file.h"
#include "common/limits.h"
#include "common/text.h"
#include "daemon/config/document.h"

#include <string.h>

char *foreign_read(const char *path, size_t *length, GError **error)
{
    /* Opening a FIFO would stall the loop. */
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return file_read(path, LIMIT_REQUEST, length, error);
    fail(error, ERR_CONFIG, "%s is not a regular file", path);
    return NULL;
}

static json_object *load_json(const char *path, GError **error)
{
    size_t length;
    g_autofree char *bytes = foreign_read(path, &length, error);
    if (!bytes)
        return NULL;
    const char *text = bytes + (g_str_has_prefix(bytes, "\ufeff") ? strlen("\ufeff") : 0);
    if (text_is_blank(text))
        return json_object_new_object();
    json_tokener *tokener = json_tokener_new_ex(LIMIT_REQUEST_DEPTH);
    g_autoptr(json_object) settings = json_tokener_parse_ex(tokener, text, (int)strlen(text) + 1);
    enum json_tokener_error cause = json_tokener_get_error(tokener);
    size_t end = MIN(json_tokener_get_parse_end(tokener), strlen(text));
    json_tokener_free(tokener);
    if (json_object_is_type(settings, json_type_object) && !text[end])
        return g_steal_pointer(&settings);
    int line = 1;
    for (size_t i = 0; i < end; i++)
        line += text[i] == '\n';
    fail(error, ERR_CONFIG, "%s:%d: broken JSON: %s", path, line,
         cause ? json_tokener_error_desc(cause) : "expected one object");
    return NULL;
}

json_object *foreign_load(const char *path, GError **error)
{
    bool yaml = g_str_has_suffix(path, ".yaml") || g_str_has_suffix(path, ".yml");
    return yaml ? document_load_untyped(path, error) : load_json(path, error);
}

void foreign_merge(json_object *base, json_object *overlay)
{
    json_object_object_foreach (overlay, key, value) {
        if (json_object_is_type(value, json_type_object))
            foreign_merge(foreign_object(base, key), value);
        else
            json_set(base, key, json_object_get(value));
    }
}

json_object *foreign_object(json_object *object, const char *key)
{
    if (!json_object_is_type(json_get(object, key), json_type_object))
        json_set(object, key, json_object_new_object());
    return json_get(object, key);
}

json_object *foreign_array(json_object *object, const char *key)
{
    if (!json_object_is_type(json_get(object, key), json_type_array))
        json_set(object, key, json_object_new_array());
    return json_get(object, key);
}
