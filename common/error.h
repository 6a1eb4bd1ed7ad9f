/* Errors are GErrors of one domain. The code is the JSON-RPC error code, and decides subagentctl's exit
 * status. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define ERROR_DOMAIN g_quark_from_static_string("subagentd")

enum error_code {
    ERR_PARSE = -32700,
    ERR_REQUEST = -32600,
    ERR_METHOD = -32601,
    ERR_USAGE = -32602,
    ERR_FAILED = 1000,      /* the system or another program failed */
    ERR_CONFIG = 1001,      /* a configuration file, role or harness is wrong or missing */
    ERR_NOT_FOUND = 1002,   /* no such agent, job or prompt */
    ERR_AMBIGUOUS = 1003,   /* a REF has several candidates */
    ERR_UNREACHABLE = 1004, /* the daemon or a host */
    ERR_CONFLICT = 1005,    /* a merge conflict */
    ERR_REFUSED = 1006,     /* not in this state, or work would be lost */
    ERR_LIMIT = 1007,       /* past a stated limit */
    ERR_STORAGE = 1008,     /* the database cannot be read or written */
    ERR_PASSWORD = 1009,    /* sudo needs a password */
};

/* Both set `error` and return false. fail_errno appends the text of errno, with code ERR_FAILED. */
bool fail(GError **error, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* ERR_FAILED for the errors of GLib's own domains. */
enum error_code error_code(const GError *error);
int error_exit_status(const GError *error);
