/* Methods about the daemon itself. */
#include "daemon/api/methods.h"

#include <unistd.h>

static void ping(struct call *call, json_object *params)
{
    json_object *result = json_object_new_object();
    json_set_str(result, "version", SUBAGENT_VERSION);
    json_set_int(result, "pid", getpid());
    call_reply(call, result);
}

static void discover(struct call *call, json_object *params)
{
    call_reply(call, methods_describe());
}

const struct method daemon_methods[] = {
    {"daemon.ping", "Tells which daemon answers", ping, NULL,
     (const struct field[]){
         {"version", FIELD_STRING, NULL, FIELD_REQUIRED},
         {"pid", FIELD_INT, NULL, FIELD_REQUIRED},
         {0},
     }},
    {"rpc.discover", "Returns this OpenRPC document", discover, NULL,
     (const struct field[]){
         {"openrpc", FIELD_STRING, NULL, FIELD_REQUIRED},
         {"info", FIELD_OBJECT, NULL, FIELD_REQUIRED},
         {"methods", FIELD_ARRAY, NULL, FIELD_REQUIRED},
         {0},
     }},
    {0},
};
