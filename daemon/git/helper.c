#include "daemon/git/helper.h"

#include "common/text.h"

#include <errno.h>
#include <stdio.h>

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

const char *counted(size_t count, const char *noun)
{
    return format("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

bool same(const char *a, const char *b)
{
    return g_strcmp0(a, b) == 0;
}
