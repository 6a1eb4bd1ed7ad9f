#include "ctl/cli/patch.h"

#include "common/schema.h"
#include "ctl/client/capture.h"
#include "ctl/render/output.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static void ignore_signal(int number)
{
}

/* `in` and `out` are -1 for our own. */
static bool git(json_object *diff, const char *const *words, int in, int out, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "git", "-C", json_str(diff, "dir"), NULL);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    GPid pid;
    int status = 0;
    /* Ctrl-C is the pager's to handle. A handler, unlike SIG_IGN, is not inherited. */
    void (*before)(int) = signal(SIGINT, ignore_signal);
    bool ran = g_spawn_async_with_fds(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL,
                                      NULL, &pid, in < 0 ? STDIN_FILENO : in, out, -1, error);
    if (ran)
        TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    signal(SIGINT, before);
    /* A reader may leave early, but what we read ourselves has to be whole. */
    return ran && (status == 0 || (out < 0 && (WIFSIGNALED(status) || WEXITSTATUS(status) > 128)) ||
                   fail(error, ERR_FAILED, "git could not show the changes"));
}

static bool git_diff(json_object *diff, const char *paging, const char *const *options, int out,
                     GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (paging)
        g_strv_builder_add(builder, paging);
    g_strv_builder_add(builder, "diff");
    g_strv_builder_addv(builder, (const char **)options);
    g_strv_builder_add_many(builder, json_str(diff, "from"), json_str(diff, "to"), "--", NULL);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return git(diff, (const char *const *)words, -1, out, error);
}

static FILE *memory_file(GError **error)
{
    FILE *file = fdopen(memfd_create("diff", MFD_CLOEXEC), "r+");
    if (!file)
        fail_errno(error, "cannot hold the diff");
    return file;
}

static FILE *read_diff(json_object *diff, const char *form, const char *colour, GError **error)
{
    g_autoptr(FILE) file = memory_file(error);
    if (!file || !git_diff(diff, "--no-pager", CHOICES("--no-ext-diff", colour, form), fileno(file), error))
        return NULL;
    fseek(file, 0, SEEK_SET);
    return g_steal_pointer(&file);
}

/* Returns whether anything had to be spelled out. `line` is followed by a NUL. */
static bool spell_out(GString *safe, const char *line, size_t length)
{
    for (const unsigned char *at = (const void *)line, *end = at + length; at < end; at++) {
        bool harmless = *at == '\t' || *at == '\n' || (at[0] == '\r' && at[1] == '\n');
        if (g_ascii_iscntrl(*at) && !harmless)
            g_string_append_printf(safe, "^%c", *at ^ 0x40);
        else if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
            g_string_append_printf(safe, "<U+%04X>", *++at);
        else
            g_string_append_c(safe, (char)*at);
    }
    return safe->len != length;
}

static bool has_controls(FILE *plain)
{
    g_autofree char *line = NULL;
    g_autoptr(GString) safe = g_string_new(NULL);
    size_t size = 0;
    for (ssize_t length; (length = getline(&line, &size, plain)) > 0;)
        if (spell_out(g_string_truncate(safe, 0), line, (size_t)length))
            return true;
    return false;
}

/*
 * Only the same diff without colours tells git's sequences from the agent's. A line that has any of the
 * latter keeps just the colour that it starts with.
 */
static void combine(FILE *plain, FILE *coloured, FILE *out)
{
    g_autofree char *line = NULL, *twin = NULL;
    g_autoptr(GString) safe = g_string_new(NULL);
    size_t size = 0, twin_size = 0;
    for (ssize_t length;
         (length = getline(&line, &size, plain)) > 0 && getline(&twin, &twin_size, coloured) > 0;) {
        if (!spell_out(g_string_truncate(safe, 0), line, (size_t)length)) {
            fputs(twin, out);
            continue;
        }
        int colour = g_str_has_prefix(twin, "\033[") ? (int)strcspn(twin, "m") + 1 : 0;
        fprintf(out, "%.*s%.*s%s\n", colour, twin, (int)strcspn(safe->str, "\r\n"), safe->str,
                colour ? "\033[m" : "");
    }
}

static bool show_spelled_out(json_object *diff, const char *form, bool paged, FILE *plain, GError **error)
{
    const char *dir = json_str(diff, "dir");
    g_autofree char *wanted =
        capture(CHOICES("git", "-C", dir, "config", "--get-colorbool", "color.diff", "true"), NULL);
    g_autoptr(FILE) coloured =
        read_diff(diff, form, g_strcmp0(wanted, "true") == 0 ? "--color" : "--no-color", error);
    g_autoptr(FILE) safe = coloured ? memory_file(error) : NULL;
    if (!safe)
        return false;
    fseek(plain, 0, SEEK_SET);
    combine(plain, coloured, safe);
    if (fflush(safe) != 0 || lseek(fileno(safe), 0, SEEK_SET) < 0)
        return fail_errno(error, "cannot hold the diff");
    /* Through an alias, git chooses and starts the pager just as it does for a diff. */
    g_autofree char *pager =
        paged ? capture(CHOICES("git", "-C", dir, "config", "pager.diff"), NULL) : g_strdup("false");
    g_autofree char *setting = g_strconcat("pager.subagent-diff=", pager ? pager : "true", NULL);
    return git(diff, CHOICES("-c", setting, "-c", "alias.subagent-diff=!cat", "subagent-diff"), fileno(safe),
               -1, error);
}

bool patch_show(json_object *diff, bool stat, bool paged, GError **error)
{
    g_unsetenv("GIT_DIR");
    g_unsetenv("GIT_WORK_TREE");
    const char *form = stat ? "--stat" : "--patch";
    if (out_is_terminal(stdout)) {
        g_autoptr(FILE) plain = read_diff(diff, form, "--no-color", error);
        if (!plain)
            return false;
        if (has_controls(plain))
            return show_spelled_out(diff, form, paged, plain, error);
    }
    return git_diff(diff, paged ? NULL : "--no-pager", CHOICES(form), -1, error);
}
