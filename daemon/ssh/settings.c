#include "daemon/ssh/settings.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

/*
 * A setting that differs from ssh's default must be one of these, so one that a later ssh adds is never
 * ignored. Whatever only offers a further way in is harmless, since ssh gets its turn when libssh fails.
 */
static const char *const honoured[] = {
    "host",
    "hostname",
    "port",
    "user",
    "identityfile",
    "userknownhostsfile",
    "globalknownhostsfile",
    "ciphers",
    "macs",
    "kexalgorithms",
    "hostkeyalgorithms",
    "pubkeyacceptedalgorithms",
    "connecttimeout",
    "sendenv",
    NULL,
};
static const char *const harmless[] = {
    "addkeystoagent",
    "batchmode",
    "controlmaster",
    "controlpersist",
    "forwardx11",
    "forwardx11trusted",
    "gssapiauthentication",
    "gssapidelegatecredentials",
    "hashknownhosts",
    "kbdinteractiveauthentication",
    "loglevel",
    "passwordauthentication",
    "requesttty",
    "serveralivecountmax",
    "serveraliveinterval",
    "stricthostkeychecking",
    "tcpkeepalive",
    "updatehostkeys",
    "visualhostkey",
    NULL,
};

static char **resolve(const char *host, const char *config)
{
    const char *with[] = {"ssh", "-F", config, "-G", "-T", "--", host, NULL};
    const char *without[] = {"ssh", "-G", "-T", "--", host, NULL};
    g_autofree char *output = NULL;
    int status;
    bool ran = g_spawn_sync(NULL, (char **)(config ? with : without), NULL,
                            G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL,
                            &status, NULL);
    return ran && status == 0 ? g_strsplit(output, "\n", -1) : NULL;
}

bool settings_load(struct settings *settings, const char *host, const char *config)
{
    *settings = (struct settings){resolve(host, config), resolve("default", "/dev/null")};
    return settings->lines && settings->defaults;
}

void settings_clear(struct settings *settings)
{
    g_strfreev(settings->lines);
    g_strfreev(settings->defaults);
}

static const char *value_of(const char *line, const char *key)
{
    return g_str_has_prefix(line, key) && line[strlen(key)] == ' ' ? line + strlen(key) + 1 : NULL;
}

static const char *first_value(char **lines, const char *key)
{
    for (; *lines; lines++)
        if (value_of(*lines, key))
            return value_of(*lines, key);
    return "";
}

const char *settings_get(const struct settings *settings, const char *key)
{
    return first_value(settings->lines, key);
}

bool settings_is_default(const struct settings *settings, const char *key)
{
    return g_str_equal(first_value(settings->lines, key), first_value(settings->defaults, key));
}

char **settings_words(const struct settings *settings, const char *key)
{
    const struct passwd *account = getpwuid(getuid());
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **line = settings->lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(value_of(*line, key) ? value_of(*line, key) : "", " ", -1);
        for (char **part = parts; *part; part++) {
            bool in_home = account && g_str_has_prefix(*part, "~/");
            g_autofree char *word = g_strconcat(in_home ? account->pw_dir : "", *part + in_home, NULL);
            g_strv_builder_add(words, word);
        }
    }
    return g_strv_builder_end(words);
}

/* libssh overlooks revocations and negated patterns, and so would accept a key that ssh refuses. */
static bool known_hosts_are_plain(const struct settings *settings, const char *key)
{
    g_auto(GStrv) paths = settings_words(settings, key);
    for (char **path = paths; *path; path++) {
        g_autofree char *text = NULL;
        if (**path != '/' || strpbrk(*path, "%$"))
            return false;
        if (g_file_get_contents(*path, &text, NULL, NULL) && (strstr(text, "@revoked") || strchr(text, '!')))
            return false;
    }
    return true;
}

bool settings_suit_libssh(const struct settings *settings)
{
    for (char **line = settings->lines; *line; line++) {
        g_autofree char *key = g_strndup(*line, strcspn(*line, " "));
        if (!g_strv_contains((const char *const *)settings->defaults, *line) &&
            !g_strv_contains(honoured, key) && !g_strv_contains(harmless, key))
            return false;
    }
    return known_hosts_are_plain(settings, "userknownhostsfile") &&
           known_hosts_are_plain(settings, "globalknownhostsfile");
}
