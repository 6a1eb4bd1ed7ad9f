#include "daemon/git/helper.h"

#include "common/paths.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHOWN_ITEMS 20

json_object *request, *reply;

static void (*undo_on_death)(void);

void die(enum error_code code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *message = keep(g_strdup_vprintf(format, args));
    va_end(args);
    /* The first failure is the one to tell, even if undoing fails too. */
    if (!json_get(reply, "error")) {
        json_set_str(reply, "error", keep(text_plain(message, -1)));
        json_set_int(reply, "code", code);
    }
    void (*undo)(void) = undo_on_death;
    undo_on_death = NULL;
    if (undo)
        undo();
    puts(json_text(reply));
    exit(1);
}

void die_errno(const char *what, const char *path)
{
    die(ERR_FAILED, "cannot %s %s: %s", what, path, g_strerror(errno));
}

void on_death(void (*undo)(void))
{
    undo_on_death = undo;
}

void note(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *line = keep(text_plain(keep(g_strdup_vprintf(format, args)), -1));
    va_end(args);
    const char *before = json_str(reply, "note");
    json_set_str(reply, "note", before ? format("%s\n%s", before, line) : line);
}

void *keep(void *block)
{
    static GPtrArray *kept;
    if (!kept)
        kept = g_ptr_array_new();
    g_ptr_array_add(kept, block);
    return block;
}

GPtrArray *list_new(void)
{
    return keep(g_ptr_array_new());
}

void list_add(GPtrArray *list, const char *item)
{
    if (item)
        g_ptr_array_add(list, (void *)item);
}

const char **list_begin(GPtrArray *list)
{
    const char **items = keep(g_new0(const char *, list->len + 1));
    for (guint i = 0; i < list->len; i++)
        items[i] = list->pdata[i];
    return items;
}

GHashTable *list_to_set(GPtrArray *list)
{
    GHashTable *set = keep(g_hash_table_new(g_str_hash, g_str_equal));
    EACH (item, list)
        g_hash_table_add(set, (void *)item);
    return set;
}

GPtrArray *list_split(char *text, size_t length, char separator)
{
    GPtrArray *list = list_new();
    for (char *at = text, *end; at < text + length; at = end + 1) {
        end = strchrnul(at, separator);
        *end = '\0';
        if (*at)
            list_add(list, at);
    }
    return list;
}

GString *list_join(GPtrArray *list, char terminator)
{
    GString *text = keep(g_string_new(NULL));
    EACH (item, list)
        g_string_append_c(g_string_append(text, item), terminator);
    return text;
}

const char *list_show(GPtrArray *list, const char *label)
{
    GString *text = keep(g_string_new(NULL));
    for (guint i = 0; i < MIN(list->len, SHOWN_ITEMS); i++)
        g_string_append_printf(text, "\n  %s%s", label, (char *)list->pdata[i]);
    if (list->len > SHOWN_ITEMS)
        g_string_append_printf(text, "\n  %sand %u more", label, list->len - SHOWN_ITEMS);
    return text->str;
}

const char *counted(size_t count, const char *noun)
{
    return format("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

bool same(const char *a, const char *b)
{
    return g_strcmp0(a, b) == 0;
}

/* Each name has one byte of one file, so there are no lock files to clear away. */
static struct flock control_lock(const char *name, int command, short type)
{
    static int fd = -1;
    const char *path = format("%s/worktrees.lock", path_state_dir());
    if (fd < 0)
        fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    char *digest = keep(g_compute_checksum_for_string(G_CHECKSUM_SHA1, name, -1));
    digest[sizeof(off_t) * 2 - 1] = '\0';
    struct flock range = {.l_type = type, .l_start = (off_t)g_ascii_strtoll(digest, NULL, 16), .l_len = 1};
    if (fd < 0 || TEMP_FAILURE_RETRY(fcntl(fd, command, &range)) < 0)
        die_errno("lock", path);
    return range;
}

void lock(const char *name)
{
    control_lock(name, F_SETLKW, F_WRLCK);
}

void unlock(const char *name)
{
    control_lock(name, F_SETLKW, F_UNLCK);
}

pid_t lock_holder(const char *name)
{
    struct flock range = control_lock(name, F_GETLK, F_WRLCK);
    return range.l_type == F_UNLCK ? 0 : MAX(range.l_pid, 0);
}
