#include "daemon/hook/payload.h"

#include "common/file.h"
#include "common/limits.h"

#include <unistd.h>

enum {
    PAYLOAD_DEPTH = 256
};

json_object *payload_read(GError **error)
{
    /* Not through /dev/stdin, which cannot be opened when it is a socket, as Node's pipes are. */
    size_t length;
    g_autofree char *text = fd_read(STDIN_FILENO, "the payload", LIMIT_SESSION_LINE, &length, error);
    g_autoptr(json_object) payload = text ? json_parse(text, length, PAYLOAD_DEPTH, error) : NULL;
    if (json_object_is_type(payload, json_type_array)) {
        fail(error, ERR_REQUEST, "expected a JSON object");
        return NULL;
    }
    return g_steal_pointer(&payload);
}
