#include "daemon/ssh/session.h"

#include "common/file.h"

#include <libssh/callbacks.h>
#include <libssh/libssh.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Without certificates, which libssh would negotiate and then could not check. */
static bool set_algorithms(ssh_session session, enum ssh_options_e option, const char *list)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    g_autoptr(GString) kept = g_string_new(NULL);
    for (char **name = names; *name; name++)
        if (!strstr(*name, "-cert-"))
            g_string_append_printf(kept, "%s%s", kept->len ? "," : "", *name);
    return ssh_options_set(session, option, kept->str) == 0;
}

static bool set_first_file(ssh_session session, enum ssh_options_e option, const struct settings *settings,
                           const char *key)
{
    g_auto(GStrv) paths = settings_words(settings, key);
    return paths[0] && ssh_options_set(session, option, paths[0]) == 0;
}

static bool configure(ssh_session session, const struct settings *settings)
{
    /*
     * The same ciphers in another order, if the user has chosen none: processors have instructions for GCM.
     */
    const char *ciphers = settings_get(settings, "ciphers"), *gcm = "aes128-gcm@openssh.com,";
    bool reorder = settings_is_default(settings, "ciphers") && strstr(ciphers, gcm);
    g_autofree char *preferred = g_strconcat(reorder ? gcm : "", ciphers, NULL);
    /* With "none" this is 0, and the daemon's own patience decides. */
    long timeout = (long)g_ascii_strtoll(settings_get(settings, "connecttimeout"), NULL, 10);
    return ssh_options_set(session, SSH_OPTIONS_PROCESS_CONFIG, &(bool){false}) == 0 &&
           ssh_options_set(session, SSH_OPTIONS_NODELAY, &(int){1}) == 0 &&
           ssh_options_set(session, SSH_OPTIONS_TIMEOUT, &timeout) == 0 &&
           ssh_options_set(session, SSH_OPTIONS_HOST, settings_get(settings, "hostname")) == 0 &&
           ssh_options_set(session, SSH_OPTIONS_PORT_STR, settings_get(settings, "port")) == 0 &&
           ssh_options_set(session, SSH_OPTIONS_USER, settings_get(settings, "user")) == 0 &&
           set_first_file(session, SSH_OPTIONS_KNOWNHOSTS, settings, "userknownhostsfile") &&
           set_first_file(session, SSH_OPTIONS_GLOBAL_KNOWNHOSTS, settings, "globalknownhostsfile") &&
           set_algorithms(session, SSH_OPTIONS_CIPHERS_C_S, preferred) &&
           set_algorithms(session, SSH_OPTIONS_CIPHERS_S_C, preferred) &&
           set_algorithms(session, SSH_OPTIONS_HMAC_C_S, settings_get(settings, "macs")) &&
           set_algorithms(session, SSH_OPTIONS_HMAC_S_C, settings_get(settings, "macs")) &&
           set_algorithms(session, SSH_OPTIONS_KEY_EXCHANGE, settings_get(settings, "kexalgorithms")) &&
           set_algorithms(session, SSH_OPTIONS_HOSTKEYS, settings_get(settings, "hostkeyalgorithms")) &&
           set_algorithms(session, SSH_OPTIONS_PUBLICKEY_ACCEPTED_TYPES,
                          settings_get(settings, "pubkeyacceptedalgorithms"));
}

static bool offer_key_file(ssh_session session, const char *path)
{
    struct stat file;
    ssh_key key = NULL;
    /* ssh refuses a key that others can read. The empty passphrase keeps OpenSSL from asking for one. */
    bool accepted = stat(path, &file) == 0 && !(file.st_mode & 077) &&
                    ssh_pki_import_privkey_file(path, "", NULL, NULL, &key) == SSH_OK &&
                    ssh_userauth_publickey(session, NULL, key) == SSH_AUTH_SUCCESS;
    ssh_key_free(key);
    return accepted;
}

/* Not ssh_userauth_publickey_auto, which also tries the default files where ssh would not. */
static bool authenticate(ssh_session session, const struct settings *settings)
{
    bool accepted = g_getenv("SSH_AUTH_SOCK") && ssh_userauth_agent(session, NULL) == SSH_AUTH_SUCCESS;
    g_auto(GStrv) paths = settings_words(settings, "identityfile");
    for (char **path = paths; *path && !accepted; path++)
        accepted = offer_key_file(session, *path);
    return accepted;
}

static void send_environment(ssh_channel channel, const struct settings *settings)
{
    g_auto(GStrv) patterns = settings_words(settings, "sendenv");
    g_auto(GStrv) names = g_listenv();
    for (char **pattern = patterns; *pattern; pattern++)
        for (char **name = names; *name; name++)
            if (g_pattern_match_simple(*pattern, *name))
                ssh_channel_request_env(channel, *name, g_getenv(*name));
}

static int on_output(ssh_session session, ssh_channel channel, void *bytes, uint32_t length, int is_stderr,
                     void *data)
{
    fd_write(is_stderr ? STDERR_FILENO : STDOUT_FILENO, bytes, length);
    return (int)length;
}

/* Only notes it, since libssh must not be entered again from its own poll. */
static int on_input(socket_t fd, int events, void *has_input)
{
    *(bool *)has_input = true;
    return 0;
}

static void relay(ssh_session session, ssh_channel channel)
{
    bool has_input = false;
    ssh_event event = ssh_event_new();
    ssh_event_add_session(event, session);
    ssh_event_add_fd(event, STDIN_FILENO, POLLIN, on_input, &has_input);
    while (ssh_channel_is_open(channel) && !ssh_channel_is_eof(channel) &&
           ssh_event_dopoll(event, -1) != SSH_ERROR) {
        if (!has_input)
            continue;
        char bytes[65536];
        ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
        if (count <= 0 || ssh_channel_write(channel, bytes, (uint32_t)count) != count)
            break;
        /* The write polls too, and may have seen input that has been read since. */
        has_input = false;
    }
    ssh_event_remove_fd(event, STDIN_FILENO);
    ssh_event_remove_session(event, session);
    ssh_event_free(event);
}

bool session_run(const struct settings *settings, const char *command)
{
    struct ssh_channel_callbacks_struct callbacks = {.channel_data_function = on_output};
    ssh_callbacks_init(&callbacks);
    ssh_session session = ssh_new();
    ssh_channel channel = NULL;
    bool opened = session && configure(session, settings) && ssh_connect(session) == SSH_OK &&
                  ssh_session_is_known_server(session) == SSH_KNOWN_HOSTS_OK &&
                  authenticate(session, settings) && (channel = ssh_channel_new(session)) &&
                  ssh_channel_open_session(channel) == SSH_OK;
    if (opened) {
        fputs("subagentd: link libssh\n", stderr);
        send_environment(channel, settings);
        ssh_set_channel_callbacks(channel, &callbacks);
        if (ssh_channel_request_exec(channel, command) == SSH_OK)
            relay(session, channel);
        else
            fprintf(stderr, "%s\n", ssh_get_error(session));
    }
    ssh_disconnect(session);
    ssh_free(session);
    return opened;
}
