/* The method table. Each noun's part of it stands beside its handlers, and ends with `{0}`. */
#pragma once

#include "daemon/api/call.h"

extern const struct method prompt_methods[];
extern const struct method inspect_methods[];
extern const struct method control_methods[];
extern const struct method worktree_methods[];
extern const struct method ref_methods[];
extern const struct method catalog_methods[];
extern const struct method daemon_methods[];
extern const struct method events_methods[];
extern const struct method job_methods[];
extern const struct method job_list_methods[];

const struct method *methods_find(const char *name, GError **error);
/* The OpenRPC document. */
json_object *methods_describe(void);

/* The parameters that say where and as whom a client runs: `cwd` and `environ`. */
extern const struct field caller_fields[];

#define KEY_FIELD \
    { \
        "key", FIELD_STRING, "A repeat with the same key does nothing more, and has the same result" \
    }

/* For a method that gives text in pages. */
#define LIMIT_FIELD \
    { \
        "limit", FIELD_INT, "The most bytes for a page to cover, from 4 to the default of 1 MiB" \
    }
#define RAW_FIELD \
    { \
        "raw", FIELD_BOOL, "Send the page after the reply's line, unescaped, and leave `text` empty" \
    }
#define RAW_BYTES_FIELD \
    { \
        "raw_bytes", FIELD_INT, "With `raw`: how many bytes follow the reply's line, if any" \
    }

/* The JSON Schema of an event's parameters. */
json_object *events_describe(void);
/* A job, as an event carries it. */
extern const struct field job_fields[];
extern const char *const job_states[];
/* The parameters with which a host is reached: `environ` and `password`. */
extern const struct field job_access_fields[];

/* The arrays that role.list and harness.list give. */
json_object *catalog_roles(const char *cwd);
json_object *catalog_harnesses(char *const *env, const char *cwd);

/* What daemon.reload does, for SIGHUP. */
bool daemon_reload(GError **error);
