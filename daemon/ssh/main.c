/*
 * link HOST [SSH-CONFIG]: joins its standard streams to /bin/sh on a host.
 *
 * libssh serves the hosts whose settings it honours. For any other, and whenever libssh does not get in, this
 * process becomes the ssh program, so every refusal is that of ssh itself. Lines on standard error that start
 * with "subagentd: " are notices to the daemon.
 */
#include "daemon/ssh/session.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* The account's shell parses this, and may be csh or fish. */
#define REMOTE_COMMAND "exec /bin/sh"

static void tell_how_to_forget_key(const struct settings *settings)
{
    const char *alias = settings_get(settings, "hostkeyalias"), *port = settings_get(settings, "port");
    const char *name = *alias ? alias : settings_get(settings, "hostname");
    g_autofree char *entry =
        *alias || g_str_equal(port, "22") ? g_strdup(name) : g_strdup_printf("[%s]:%s", name, port);
    g_auto(GStrv) files = settings_words(settings, "userknownhostsfile");
    g_autofree char *quoted_entry = g_shell_quote(entry);
    g_autofree char *quoted_file = g_shell_quote(files[0] ? files[0] : "");
    fprintf(stderr, "subagentd: forget-key ssh-keygen -f %s -R %s\n", quoted_file, quoted_entry);
}

static void become_ssh(const char *host, const char *config)
{
    /* A running master is used, but none is started: it would end with this link and take others along. */
    static const char *const options[] = {
        "ssh",
        "-T",
        "-x",
        "-oBatchMode=yes",
        "-oControlMaster=no",
        "-oClearAllForwardings=yes",
        "-oRemoteCommand=none",
        "-oPermitLocalCommand=no",
        "-oLogLevel=ERROR",
        NULL,
    };
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)options);
    if (config)
        g_strv_builder_add_many(words, "-F", config, NULL);
    g_strv_builder_add_many(words, "--", host, REMOTE_COMMAND, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    /* BatchMode does not reach the ssh that a ProxyJump starts. */
    g_setenv("SSH_ASKPASS_REQUIRE", "never", TRUE);
    fputs("subagentd: link ssh\n", stderr);
    execvp(argv[0], argv);
    fprintf(stderr, "cannot run ssh: %s\n", g_strerror(errno));
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3) {
        fputs("usage: link HOST [SSH-CONFIG]\n", stderr);
        return 2;
    }
    struct settings settings;
    bool resolved = settings_load(&settings, argv[1], argv[2]);
    bool served = resolved && settings_suit_libssh(&settings) && session_run(&settings, REMOTE_COMMAND);
    if (resolved && !served)
        tell_how_to_forget_key(&settings);
    settings_clear(&settings);
    if (!served)
        become_ssh(argv[1], argv[2]);
    /* A KILL may be on its way, which must not land in the middle of an exit handler. */
    _exit(!served);
}
