#include "daemon/os/watch.h"

#include "daemon/os/log.h"
#include "daemon/os/loop.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

struct watch {
    int descriptor;
    uint32_t mask;
    char *name;
    struct event *wake;
};

static int inotify = -1;
static GHashTable *by_descriptor; /* to the GSList of watches in that directory */

static void wake_matching(void *key, void *watches, void *data)
{
    const struct inotify_event *event = data;
    for (GSList *item = watches; item; item = item->next) {
        const struct watch *watch = item->data;
        if (event->len == 0 || ((event->mask & watch->mask) && strcmp(event->name, watch->name) == 0))
            event_active(watch->wake, EV_TIMEOUT, 0);
    }
}

static void on_readable(evutil_socket_t fd, short what, void *data)
{
    _Alignas(struct inotify_event) char buffer[16384];
    ssize_t length = read(fd, buffer, sizeof buffer);
    for (ssize_t at = 0; at < length;) {
        struct inotify_event *event = (struct inotify_event *)(buffer + at);
        if (event->mask & IN_Q_OVERFLOW)
            g_hash_table_foreach(by_descriptor, wake_matching, event);
        else
            wake_matching(NULL, g_hash_table_lookup(by_descriptor, GINT_TO_POINTER(event->wd)), event);
        at += (ssize_t)(sizeof *event + event->len);
    }
}

static bool start(void)
{
    static struct event *readable;
    if (inotify < 0 && (inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) >= 0) {
        by_descriptor = g_hash_table_new(NULL, NULL);
        readable = event_new(loop_base(), inotify, EV_READ | EV_PERSIST, on_readable, NULL);
        event_add(readable, NULL);
    }
    return inotify >= 0;
}

struct watch *watch_new(const char *path, uint32_t mask, struct event *wake)
{
    g_autofree char *dir = g_path_get_dirname(path);
    int descriptor = start() ? inotify_add_watch(inotify, dir, mask | IN_MASK_ADD) : -1;
    if (descriptor < 0) {
        if (errno != ENOENT)
            log_warning("cannot watch files (%s), so polling them; raise fs.inotify.max_user_watches and "
                        "max_user_instances",
                        errno == ENOSPC ? "no inotify watches are left" : g_strerror(errno));
        return NULL;
    }
    struct watch *watch = g_new(struct watch, 1);
    *watch = (struct watch){descriptor, mask, g_path_get_basename(path), wake};
    void *key = GINT_TO_POINTER(descriptor);
    g_hash_table_insert(by_descriptor, key, g_slist_prepend(g_hash_table_lookup(by_descriptor, key), watch));
    return watch;
}

void watch_free(struct watch *watch)
{
    if (!watch)
        return;
    void *key = GINT_TO_POINTER(watch->descriptor);
    GSList *others = g_slist_remove(g_hash_table_lookup(by_descriptor, key), watch);
    if (others) {
        g_hash_table_insert(by_descriptor, key, others);
    } else {
        g_hash_table_remove(by_descriptor, key);
        inotify_rm_watch(inotify, watch->descriptor);
    }
    g_free(watch->name);
    g_free(watch);
}
