#include "daemon/harness/credentials.h"

#include "common/file.h"
#include "common/limits.h"
#include "daemon/config/foreign.h"
#include "daemon/os/watch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIST_FILE "credential-links.json"

struct credentials {
    char *path;
    json_object *list; /* [{link, source, seen}], where `seen` is the source's mtime when it was last ours */
    GSList *watches;
};

struct credentials *credentials_new(const char *dir)
{
    struct credentials *credentials = g_new0(struct credentials, 1);
    credentials->path = g_build_filename(dir, LIST_FILE, NULL);
    credentials->list = json_object_new_array();
    return credentials;
}

struct credentials *credentials_load(const char *dir)
{
    struct credentials *credentials = credentials_new(dir);
    g_autofree char *text = file_read(credentials->path, LIMIT_CONFIG_FILE, NULL, NULL);
    g_autoptr(json_object) saved = json_load(text);
    JSON_EACH (entry, saved)
        json_object_array_add(credentials->list, json_object_get(entry));
    return credentials;
}

void credentials_free(struct credentials *credentials)
{
    if (!credentials)
        return;
    g_slist_free_full(credentials->watches, (GDestroyNotify)watch_free);
    json_object_put(credentials->list);
    g_free(credentials->path);
    g_free(credentials);
}

/* In microseconds, which json_int can hold; 0 if there is no such file. */
static int64_t modified(const char *path)
{
    struct stat st;
    return stat(path, &st) == 0 ? st.st_mtim.tv_sec * INT64_C(1000000) + st.st_mtim.tv_nsec / 1000 : 0;
}

void credentials_add(struct credentials *credentials, const char *link, const char *source)
{
    json_object *entry = json_object_new_object();
    json_set_str(entry, "link", link);
    json_set_str(entry, "source", source);
    json_set_int(entry, "seen", modified(source));
    json_object_array_add(credentials->list, entry);
}

bool credentials_save(struct credentials *credentials, GError **error)
{
    return file_write(credentials->path, json_text(credentials->list), -1, error);
}

void credentials_watch(struct credentials *credentials, struct event *wake)
{
    JSON_EACH (entry, credentials->list) {
        struct watch *watch = watch_new(json_str(entry, "link"), IN_MOVED_TO | IN_CLOSE_WRITE, wake);
        if (watch)
            credentials->watches = g_slist_prepend(credentials->watches, watch);
    }
}

static bool is_file(const char *path)
{
    struct stat st;
    return lstat(path, &st) == 0 && S_ISREG(st.st_mode);
}

static bool is_blank(const char *bytes, size_t length)
{
    return strspn(bytes, "{} \r\n") == length;
}

bool credentials_are_blank(const char *path)
{
    size_t length;
    g_autofree char *bytes = is_file(path) ? foreign_read(path, &length, NULL) : NULL;
    return bytes && is_blank(bytes, length);
}

/* Synced, since the other copy is about to go. */
static bool store(const char *path, const char *bytes, size_t length, GError **error)
{
    g_autofree char *dir = g_path_get_dirname(path);
    if (g_mkdir_with_parents(dir, 0700) < 0)
        return fail_errno(error, "cannot make %s", dir);
    return g_file_set_contents_full(path, bytes, (gssize)length,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                    error);
}

/* Where `path` leads, even if nothing is there yet. */
static char *follow_links(const char *path)
{
    char *end = g_strdup(path);
    for (int hops = 0; hops < MAXSYMLINKS; hops++) {
        g_autofree char *target = g_file_read_link(end, NULL), *dir = g_path_get_dirname(end);
        if (!target)
            break;
        g_free(end);
        end = g_build_filename(g_path_is_absolute(target) ? "" : dir, target, NULL);
    }
    return end;
}

/* Makes sure that what `file` holds is at the source or beside it. `*blank` is for a file with no login. */
static bool hand_back(json_object *entry, const char *file, bool *blank, GString *news, GError **error)
{
    size_t length, old_length = 0;
    g_autofree char *bytes = foreign_read(file, &length, error);
    if (!bytes)
        return false;
    if ((*blank = is_blank(bytes, length)))
        return true;
    /* The source may be a link of the user's own, which is to stay one. */
    g_autofree char *source = follow_links(json_str(entry, "source"));
    bool exists = access(source, F_OK) == 0;
    g_autofree char *old = exists ? foreign_read(source, &old_length, error) : NULL;
    if (exists && !old)
        return false;
    if (old && old_length == length && memcmp(old, bytes, length) == 0)
        return true;

    if (old && modified(source) != json_int(entry, "seen")) {
        bool ours_newer = modified(file) > modified(source);
        g_autofree char *aside =
            g_strdup_printf("%s.older-%" PRId64, source, MIN(modified(file), modified(source)));
        if (!store(aside, ours_newer ? old : bytes, ours_newer ? old_length : length, error))
            return false;
        g_string_append_printf(news,
                               "%s was changed both by this agent and elsewhere; the older is kept as %s\n",
                               source, aside);
        if (!ours_newer)
            return true;
    }
    if (!store(source, bytes, length, error))
        return false;
    json_set_int(entry, "seen", modified(source));
    return true;
}

static bool settle_one(struct credentials *credentials, json_object *entry, GString *news, GError **error)
{
    const char *link = json_str(entry, "link");
    g_autofree char *parked = g_strconcat(link, ".subagentd~", NULL);
    bool blank;
    if (is_file(parked) && (!hand_back(entry, parked, &blank, news, error) || unlink(parked) < 0))
        return !*error && fail_errno(error, "cannot remove %s", parked);
    if (!is_file(link))
        return true;
    int64_t version = modified(link);
    if (!hand_back(entry, link, &blank, news, error))
        return false;
    if (blank)
        return true;
    credentials_save(credentials, NULL);

    /* An exchange leaves no instant without a file, and catches one that was written in the meantime. */
    unlink(parked);
    if (symlink(json_str(entry, "source"), parked) < 0)
        return fail_errno(error, "cannot link %s", parked);
    if (renameat2(AT_FDCWD, parked, AT_FDCWD, link, RENAME_EXCHANGE) < 0) {
        /* NFS has none. A file that stayed would go stale, and later pass for a refresh. */
        if (modified(link) == version && rename(parked, link) < 0)
            return fail_errno(error, "cannot restore %s", link);
    } else if (modified(parked) != version && !hand_back(entry, parked, &blank, news, error)) {
        return false;
    }
    unlink(parked);
    return true;
}

bool credentials_settle(struct credentials *credentials, GString *news, GError **error)
{
    JSON_EACH (entry, credentials->list) {
        g_autoptr(GError) cause = NULL;
        if (!settle_one(credentials, entry, news, &cause))
            return fail(error, ERR_REFUSED, "the login in %s cannot go back to %s: %s",
                        json_str(entry, "link"), json_str(entry, "source"), cause->message);
    }
    return true;
}
