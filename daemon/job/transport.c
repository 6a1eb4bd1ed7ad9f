#include "daemon/job/transport.h"

#include "common/paths.h"
#include "common/text.h"
#include "daemon/config/config.h"
#include "daemon/job/id.h"

#include <string.h>

int64_t transport_patience(const char *host)
{
    return g_str_equal(host, HOST_LOCAL) ? 0 : json_int(config(), "ssh_timeout");
}

/* Every local job descends from a shell that is started here with `starts_job`. */
static struct link *open_local(char *const *env, bool starts_job, const struct link_handlers *handlers,
                               void *data, GError **error)
{
    struct command command = {
        .argv = CHOICES("/bin/sh"), .env = starts_job ? env : NULL, .survives_as = starts_job ? "job" : NULL};
    return link_open(command, 0, handlers, data, error);
}

struct link *transport_open(const char *host, char *const *env, bool starts_job,
                            const struct link_handlers *handlers, void *data, GError **error)
{
    if (g_str_equal(host, HOST_LOCAL))
        return open_local(env, starts_job, handlers, data, error);
    g_autofree char *helper = path_helper("link");
    struct command command = {.argv = CHOICES(helper, host, json_str(config(), "ssh_config")),
                              .env = env,
                              .dies_with_daemon = true};
    return link_open(command, transport_patience(host), handlers, data, error);
}

static char *last_line(const char *said)
{
    g_autofree char *text = g_strchomp(g_strdup(said));
    const char *newline = strrchr(text, '\n');
    return text_summary(*text ? (newline ? newline + 1 : text) : "the connection was closed", 300);
}

bool transport_explain(const char *host, const char *said, const char *forget_key, GError **error)
{
    const char *file = json_str(config(), "ssh_config");
    g_autofree char *quoted = file ? g_shell_quote(file) : NULL;
    g_autofree char *ssh =
        file ? g_strdup_printf("ssh -F %s %s", quoted, host) : g_strconcat("ssh ", host, NULL);
    g_autofree char *cause = last_line(said);
    if (strstr(said, "REVOKED HOST KEY"))
        return fail(error, ERR_UNREACHABLE, "the host key of %s is revoked; the host needs a new one", host);
    if (strstr(said, "HOST IDENTIFICATION HAS CHANGED") && forget_key)
        return fail(
            error, ERR_UNREACHABLE,
            "the host key of %s has changed, so this may be another machine. If the change is expected, "
            "run: %s && %s",
            host, forget_key, ssh);
    if (strstr(said, "Host key verification failed"))
        return fail(error, ERR_UNREACHABLE,
                    "the host key of %s is not known; to check and accept it, run: %s", host, ssh);
    if (strstr(said, "Permission denied (") || strstr(said, "Too many authentication failures"))
        return fail(
            error, ERR_UNREACHABLE,
            "%s refused the login: %s No password or passphrase can be asked for; load a key with ssh-add",
            host, cause);
    fail(error, ERR_UNREACHABLE, "cannot reach %s: %s", host, cause);
    return true;
}
