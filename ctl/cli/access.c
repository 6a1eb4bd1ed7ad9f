#include "ctl/cli/access.h"

#include "common/file.h"
#include "ctl/client/request.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

enum {
    ATTEMPTS = 3
};

static json_object *passwords; /* by host, so that none goes to another */
static int terminal = -1;
static struct termios modes;

static void restore_and_die(int number)
{
    tcsetattr(terminal, TCSAFLUSH, &modes);
    signal(number, SIG_DFL);
    raise(number);
}

static char *host_of(json_object *params)
{
    const char *ref = json_str(params, "ref"), *colon = ref ? strrchr(ref, ':') : NULL;
    if (colon)
        return g_strndup(ref, (size_t)(colon - ref));
    return g_strdup(json_str(params, "host") ? json_str(params, "host") : "local");
}

bool access_read_password(const char *host, const char *why)
{
    char password[1024];
    auto_fd int fd = terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (fd < 0 || tcgetattr(fd, &modes) < 0)
        return false;
    struct termios silent = modes;
    silent.c_lflag = (silent.c_lflag & ~(tcflag_t)ECHO) | ECHONL;
    sighandler_t on_interrupt = signal(SIGINT, restore_and_die);
    tcsetattr(fd, TCSAFLUSH, &silent);
    dprintf(fd, "%s.\nPassword: ", why);
    ssize_t length = read(fd, password, sizeof password - 1);
    tcsetattr(fd, TCSAFLUSH, &modes);
    signal(SIGINT, on_interrupt);
    password[MAX(length, 0)] = '\0';
    password[strcspn(password, "\n")] = '\0';
    if (!passwords)
        passwords = json_object_new_object();
    json_set_str(passwords, host, password);
    return *password != '\0';
}

void access_add(json_object *params)
{
    request_add_environ(params);
    g_autofree char *host = host_of(params);
    json_set_str(params, "password", json_str(passwords, host));
}

json_object *access_ask(struct client *client, const char *method, json_object *params, GError **error)
{
    if (!g_str_has_prefix(method, "job."))
        return client_ask(client, method, params, error);
    g_autoptr(json_object) request = params;
    for (int attempt = 0;; attempt++) {
        g_autoptr(GError) cause = NULL;
        access_add(request);
        json_object *result = client_ask(client, method, json_object_get(request), &cause);
        if (!cause)
            return result;
        bool wants_password = error_code(cause) == ERR_PASSWORD && attempt < ATTEMPTS;
        g_autofree char *host = host_of(request);
        if (wants_password && access_read_password(host, cause->message))
            continue;
        fail(error, error_code(cause), "%s%s", cause->message,
             wants_password ? "; type it on a terminal, or allow /bin/sh with NOPASSWD in sudoers" : "");
        return NULL;
    }
}

bool access_needs_sudo(const char *id)
{
    return id && strstr(id, ":root-");
}

bool access_unlock(struct client *client, json_object *target, GError **error)
{
    const char *id = json_str(target, "id");
    if (!access_needs_sudo(id))
        return true;
    g_autoptr(GError) cause = NULL;
    json_object_put(access_ask(client, "job.status", request_about(id), &cause));
    return !cause || error_code(cause) != ERR_PASSWORD || fail(error, ERR_PASSWORD, "%s", cause->message);
}
