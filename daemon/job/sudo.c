#include "daemon/job/sudo.h"

#include <string.h>

void secret_free(char *secret)
{
    if (secret)
        explicit_bzero(secret, strlen(secret));
    g_free(secret);
}

char *sudo_prefix(const char *password)
{
    if (!password)
        return g_strdup("exec sudo -n -H");
    char *quoted = g_shell_quote(password);
    char *prefix = g_strdup_printf("{ printf '%%s\\n' %s; exec cat; } | sudo -k -S -p '' -H", quoted);
    secret_free(quoted);
    return prefix;
}

void sudo_explain(const char *host, const char *said, GError **error)
{
    if (strstr(said, "incorrect password") || strstr(said, "Authentication failed"))
        fail(error, ERR_PASSWORD, "sudo on %s did not accept the password", host);
    else if (strstr(said, "password is required") || strstr(said, "authentication is required"))
        fail(error, ERR_PASSWORD, "sudo on %s needs a password", host);
    else
        fail(error, ERR_REFUSED, "cannot use sudo on %s: %s", host, said);
}
