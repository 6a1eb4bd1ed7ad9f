/* Methods about the daemon itself. */
#include "daemon/api/methods.h"

#include "common/paths.h"
#include "daemon/agent/recover.h"
#include "daemon/agent/retention.h"
#include "daemon/agent/stop.h"
#include "daemon/api/caller.h"
#include "daemon/config/config.h"
#include "daemon/job/listing.h"
#include "daemon/os/log.h"
#include "daemon/os/loop.h"
#include "daemon/os/service.h"
#include "daemon/tmux/control.h"

#include <signal.h>
#include <unistd.h>

static void ping(struct call *call, json_object *params)
{
    json_object *result = json_object_new_object();
    json_set_str(result, "version", SUBAGENT_VERSION);
    json_set_int(result, "pid", getpid());
    json_set_bool(result, "service", service_is_managed());
    json_set_str(result, "config_dir", path_config_dir());
    json_set_str(result, "state_dir", path_state_dir());
    json_set_str(result, "path", g_getenv("PATH"));
    call_reply(call, result);
}

static void discover(struct call *call, json_object *params)
{
    call_reply(call, methods_describe());
}

bool daemon_reload(GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!config_load(&cause)) {
        log_error("%s; the old configuration stays in force", cause->message);
        return fail(error, error_code(cause), "%s; the old configuration stays in force", cause->message);
    }
    log_info("reloaded the configuration");
    recover_wake_all();
    return true;
}

static void reload(struct call *call, json_object *params)
{
    if (!caller_may(call, "reload the configuration", NULL))
        return;
    g_autoptr(GError) error = NULL;
    daemon_reload(&error);
    call_finish(error, call);
}

static void leave(const struct tmux_reply *unused, void *call)
{
    call_reply(call, NULL);
    event_base_loopbreak(loop_base());
}

static void on_all_stopped(const GError *error, void *call)
{
    if (error)
        call_fail(call, error);
    else if (tmux_may_exist())
        tmux_send("kill-server", leave, call);
    else
        leave(NULL, call);
}

static void shut_down(struct call *call, json_object *params)
{
    if (!caller_may(call, "end the daemon", NULL))
        return;
    g_auto(GStrv) ids = json_flag(params, "all") ? recover_live_ids() : NULL;
    if (ids)
        stop_agents(ids, SIGTERM, NULL, on_all_stopped, call);
    else
        leave(NULL, call);
}

static void on_collected(json_object *result, void *call)
{
    /* Once more, for the rows of the jobs. */
    if (!json_flag(call_params(call), "dry_run"))
        retention_give_back();
    call_reply(call, result);
}

static void on_agents_collected(json_object *result, void *call)
{
    listing_sweep(call_params(call), result, on_collected, call);
}

static void collect(struct call *call, json_object *params)
{
    if (!json_flag(params, "dry_run") && !caller_may(call, "apply retention", NULL))
        return;
    retention_apply(json_flag(params, "dry_run"), on_agents_collected, call);
}

static const struct field ping_result[] = {
    {"version", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"pid", FIELD_INT, NULL, FIELD_REQUIRED},
    {"service", FIELD_BOOL, "Whether systemd manages it", FIELD_REQUIRED},
    {"config_dir", FIELD_PATH, NULL, FIELD_REQUIRED},
    {"state_dir", FIELD_PATH, NULL, FIELD_REQUIRED},
    {"path", FIELD_PATH, "Where it looks for tmux and the notify command", FIELD_NULLABLE},
    {0},
};

static const struct field discover_result[] = {
    {"openrpc", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"info", FIELD_OBJECT, NULL, FIELD_REQUIRED},
    {"methods", FIELD_ARRAY, NULL, FIELD_REQUIRED},
    {"components", FIELD_OBJECT, "The error codes, and the schema of an event", FIELD_REQUIRED},
    {0},
};

static const struct field reload_params[] = {ENVIRON_FIELD, {0}};

static const struct field shutdown_params[] = {
    {"all", FIELD_BOOL, "Stop every agent, and tmux"},
    ENVIRON_FIELD,
    {0},
};

static const struct field gc_params[] = {
    {"dry_run", FIELD_BOOL, "Only tell what would be removed"},
    {"environ", FIELD_STRINGS,
     "The client's whole environment, for ssh and to tell if an agent is the caller"},
    {0},
};

static const struct field kept_fields[] = {
    {"id", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"reason", FIELD_STRING, NULL, FIELD_REQUIRED},
    {0},
};

static const struct field gc_result[] = {
    {"removed", FIELD_STRINGS, NULL, FIELD_REQUIRED},
    {"kept", FIELD_ARRAY, "Past their retention, but not removed", FIELD_REQUIRED, NULL, kept_fields},
    {0},
};

const struct method daemon_methods[] = {
    {"daemon.ping", "Tells which daemon answers", ping, NULL, ping_result},
    {"daemon.reload", "Rereads the configuration", reload, reload_params},
    {"daemon.gc", "Applies retention", collect, gc_params, gc_result},
    {"daemon.shutdown", "Ends the daemon, and leaves agents running", shut_down, shutdown_params},
    {"rpc.discover", "Returns this OpenRPC document", discover, NULL, discover_result},
    {0},
};
