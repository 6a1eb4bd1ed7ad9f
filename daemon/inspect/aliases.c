#include "daemon/inspect/aliases.h"

#include "common/file.h"
#include "common/limits.h"
#include "daemon/config/home.h"

#include <glob.h>
#include <string.h>

/* `files` is a work list, in which a file stands once however often it is included. */
static void include(GPtrArray *files, const char *pattern, const char *base)
{
    g_autofree char *expanded = home_expand(pattern);
    g_autofree char *absolute = g_canonicalize_filename(expanded, base);
    glob_t found = {0};
    glob(absolute, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (!g_ptr_array_find_with_equal_func(files, found.gl_pathv[i], g_str_equal, NULL))
            g_ptr_array_add(files, g_strdup(found.gl_pathv[i]));
    globfree(&found);
}

static void read_line(char *line, const char *base, GPtrArray *files, GPtrArray *names)
{
    char *rest = g_strstrip(line);
    const char *keyword = strsep(&rest, " \t=");
    bool is_host = g_ascii_strcasecmp(keyword, "host") == 0;
    g_auto(GStrv) words = NULL;
    if (!rest || !(is_host || g_ascii_strcasecmp(keyword, "include") == 0) ||
        !g_shell_parse_argv(rest + strspn(rest, " \t="), NULL, &words, NULL))
        return;
    for (char **word = words; *word; word++) {
        if (!is_host)
            include(files, *word, base);
        else if (!strpbrk(*word, "*?!"))
            g_ptr_array_add(names, g_strdup(*word));
    }
}

static void read_tree(const char *top, const char *base, GPtrArray *names)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(files, g_strdup(top));
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *text = file_read(files->pdata[i], LIMIT_CONFIG_FILE, NULL, NULL);
        for (char *rest = text; rest;)
            read_line(strsep(&rest, "\n"), base, files, names);
    }
}

GPtrArray *aliases_read(const char *file)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *base = home_expand("~/.ssh"), *usual = g_build_filename(base, "config", NULL);
    read_tree(file ? file : usual, base, names);
    if (!file)
        read_tree("/etc/ssh/ssh_config", "/etc/ssh", names);
    return names;
}
