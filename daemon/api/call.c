#include "daemon/api/call.h"

#include "common/limits.h"
#include "daemon/api/caller.h"
#include "daemon/api/connection.h"
#include "daemon/api/methods.h"
#include "daemon/os/log.h"
#include "daemon/store/store.h"

#include <string.h>

struct call {
    struct connection *connection; /* NULL once the client has gone */
    json_object *request;
    bool wants_reply;
    void (*cancel)(void *data);
    void *cancel_data;
    json_object *raw; /* the string that follows the reply's line */
};

static char *reply_head(json_object *id, const char *member)
{
    return g_strdup_printf("{\"jsonrpc\":\"2.0\",\"id\":%s,\"%s\":", json_text(id), member);
}

static void respond(struct connection *connection, json_object *id, const char *result)
{
    g_autofree char *head = reply_head(id, "result");
    connection_send(connection, CHOICES(head, result, "}\n"));
}

char *call_error_line(json_object *id, const GError *error)
{
    g_autoptr(json_object) body = json_object_new_object();
    g_autofree char *message = g_utf8_make_valid(error->message, -1), *head = reply_head(id, "error");
    json_set_int(body, "code", error_code(error));
    json_set_str(body, "message", message);
    return g_strconcat(head, json_text(body), "}\n", NULL);
}

static void respond_error(struct connection *connection, json_object *id, const GError *error)
{
    g_autofree char *line = call_error_line(id, error);
    connection_send(connection, CHOICES(line));
}

static void call_free(struct call *call)
{
    json_object_put(call->request);
    json_object_put(call->raw);
    g_free(call);
}

static void end(struct call *call, const char *result, const GError *error)
{
    g_autoptr(GError) storage = NULL;
    if (!store_commit(&storage)) {
        log_error("%s", storage->message);
        error = storage;
    }
    if (call->connection) {
        json_object *id = json_get(call->request, "id");
        if (call->wants_reply && error)
            respond_error(call->connection, id, error);
        else if (call->wants_reply)
            respond(call->connection, id, result);
        if (call->wants_reply && !error && call->raw)
            connection_send_raw(call->connection, call->raw);
        connection_remove_call(call->connection, call);
    }
    call_free(call);
}

void call_reply(struct call *call, json_object *result)
{
    int length = json_object_get_string_len(json_get(result, "text"));
    if (length && json_flag(call_params(call), "raw")) {
        call->raw = json_object_get(json_get(result, "text"));
        json_set_str(result, "text", "");
        json_set_int(result, "raw_bytes", length);
    }
    end(call, result ? json_text(result) : "{}", NULL);
    json_object_put(result);
}

void call_reply_text(struct call *call, const char *json)
{
    end(call, json, NULL);
}

void call_fail(struct call *call, const GError *error)
{
    end(call, NULL, error);
}

void call_finish(const GError *error, void *call)
{
    end(call, "{}", error);
}

void call_on_cancel(struct call *call, void (*cancel)(void *data), void *data)
{
    call->cancel = cancel;
    call->cancel_data = data;
}

struct connection *call_connection(struct call *call)
{
    return call->connection;
}

json_object *call_params(struct call *call)
{
    return json_get(call->request, "params");
}

void call_orphan(struct call *call)
{
    call->connection = NULL;
    if (call->cancel) {
        call->cancel(call->cancel_data);
        call_free(call);
    }
}

void call_reject(struct connection *connection, const GError *error)
{
    respond_error(connection, NULL, error);
}

static bool check_envelope(json_object *request, GError **error)
{
    if (!json_object_is_type(request, json_type_object))
        return fail(error, ERR_REQUEST, "batches are not supported: send one request object per line");
    if (!json_check_id(request, error))
        return false;
    if (!json_is(request, "jsonrpc", "2.0"))
        return fail(error, ERR_REQUEST, "\"jsonrpc\" must be \"2.0\"");
    return json_str(request, "method") || fail(error, ERR_REQUEST, "\"method\" must be a string");
}

static const struct method *accept_call(struct call *call, GError **error)
{
    const struct method *method = methods_find(json_str(call->request, "method"), error);
    if (!method || !connection_has_room(call->connection, error))
        return NULL;
    /* Lua and PHP encode an empty map as an empty array. */
    json_object *params = json_get(call->request, "params");
    if (!params || (json_object_is_type(params, json_type_array) && json_count(params) == 0))
        json_set(call->request, "params", params = json_object_new_object());
    if (!schema_check(method->params, params, error))
        return NULL;
    caller_add_umask(call);
    return method;
}

void call_dispatch(struct connection *connection, const char *line, size_t length)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) request = json_parse(line, length, LIMIT_REQUEST_DEPTH, &error);
    if (!request || !check_envelope(request, &error)) {
        respond_error(connection, json_get(request, "id"), error);
        return;
    }
    struct call *call = g_new(struct call, 1);
    *call =
        (struct call){connection, json_object_get(request), json_object_object_get_ex(request, "id", NULL)};
    connection_add_call(connection, call);
    const struct method *method = accept_call(call, &error);
    if (method)
        method->handle(call, json_get(request, "params"));
    else
        call_fail(call, error);
}
