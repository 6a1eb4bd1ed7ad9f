#include "common/error.h"

#include <errno.h>

bool fail(GError **error, enum error_code code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(ERROR_DOMAIN, code, format, args));
    va_end(args);
    return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list args;
    va_start(args, format);
    g_autofree char *what = g_strdup_vprintf(format, args);
    va_end(args);
    fail(error, ERR_FAILED, "%s: %s", what, g_strerror(cause));
    errno = cause;
    return false;
}

enum error_code error_code(const GError *error)
{
    return error->domain == ERROR_DOMAIN ? (enum error_code)error->code : ERR_FAILED;
}

int error_exit_status(const GError *error)
{
    switch (error_code(error)) {
    case ERR_PARSE:
    case ERR_REQUEST:
    case ERR_METHOD:
    case ERR_USAGE:
    case ERR_CONFIG:
    case ERR_AMBIGUOUS:
    case ERR_LIMIT:
        return 2;
    case ERR_NOT_FOUND:
        return 6;
    case ERR_UNREACHABLE:
        return 7;
    case ERR_CONFLICT:
        return 8;
    default:
        return 1;
    }
}
