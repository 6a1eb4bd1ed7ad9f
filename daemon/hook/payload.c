#include "daemon/hook/payload.h"

#include "common/limits.h"

#include <stdio.h>

enum {
    PAYLOAD_DEPTH = 256
};

json_object *payload_read(GError **error)
{
    /* Not through /dev/stdin, which cannot be opened when it is a socket, as Node's pipes are. */
    g_autoptr(GString) text = g_string_new(NULL);
    char buffer[1 << 16];
    for (size_t count; text->len < LIMIT_SESSION_LINE && (count = fread(buffer, 1, sizeof buffer, stdin));)
        g_string_append_len(text, buffer, (gssize)count);

    g_autoptr(json_object) payload = json_parse(text->str, text->len, PAYLOAD_DEPTH, error);
    if (json_object_is_type(payload, json_type_array)) {
        fail(error, ERR_REQUEST, "expected a JSON object");
        return NULL;
    }
    return g_steal_pointer(&payload);
}
