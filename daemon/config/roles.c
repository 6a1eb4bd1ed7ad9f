#include "daemon/config/roles.h"

#include "common/file.h"
#include "common/paths.h"
#include "common/text.h"
#include "daemon/config/document.h"
#include "daemon/config/home.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Collections of agent files come sorted into folders. */
enum {
    MAX_FOLDER_DEPTH = 3
};

struct place {
    char *dir;
    enum role_origin origin;
};

static void place_clear(void *place)
{
    g_free(((struct place *)place)->dir);
}

static void add_place(GArray *places, enum role_origin origin, const char *base, const char *dir)
{
    g_array_append_vals(places, &(struct place){g_build_filename(base, dir, NULL), origin}, 1);
}

/* Anyone could make such a directory, like /tmp, pass for a repository with roles of their choosing. */
static bool is_public(const char *dir)
{
    struct stat st;
    return stat(dir, &st) == 0 && (st.st_mode & S_ISVTX) && (st.st_mode & S_IWOTH);
}

static void add_project(GArray *places, const char *cwd)
{
    g_autofree char *dir = realpath(cwd, NULL), *home = realpath(g_get_home_dir(), NULL);
    for (guint own = 0; dir;) {
        add_place(places, ORIGIN_PROJECT, dir, ".subagent/roles");
        if (g_strcmp0(dir, home) != 0)
            add_place(places, ORIGIN_PROJECT, dir, ".claude/agents");
        add_place(places, ORIGIN_PROJECT, dir, ".pi/agents");
        own = own ? own : places->len;
        g_autofree char *git = g_build_filename(dir, ".git", NULL), *parent = g_path_get_dirname(dir);
        if (file_exists(git))
            return;
        if (strcmp(parent, dir) == 0 || is_public(parent)) {
            /* Outside a repository, the directories above belong to no project. */
            g_array_set_size(places, own);
            return;
        }
        text_set(&dir, parent);
    }
}

static GArray *find_places(const char *cwd)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(struct place));
    g_array_set_clear_func(places, place_clear);
    g_autofree char *packaged = path_packaged("roles");
    if (cwd)
        add_project(places, cwd);
    add_place(places, ORIGIN_USER, path_config_dir(), "roles");
    add_place(places, ORIGIN_USER, g_get_home_dir(), ".claude/agents");
    add_place(places, ORIGIN_PACKAGED, packaged, NULL);
    return places;
}

static bool is_markdown(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && g_ascii_strcasecmp(suffix, ".md") == 0;
}

static struct role *load(const char *path, enum role_origin origin)
{
    struct role *role = role_new(path, origin);
    g_autofree char *target = origin == ORIGIN_PROJECT ? realpath(path, NULL) : NULL;
    /* A link in a cloned project could otherwise send any of the user's files to the model. */
    if (target && !is_markdown(target)) {
        g_autofree char *shown = home_abbreviate(path);
        fail(&role->error, ERR_CONFIG, "%s is a link to a file that is not Markdown", shown);
        return role;
    }
    g_autofree char *text = document_read(path, &role->error);
    if (text)
        role_parse(role, text);
    return role;
}

static void load_folder(GPtrArray *roles, const char *dir, enum role_origin origin, int depth)
{
    g_autoptr(GPtrArray) paths = dir_list(dir);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (is_markdown(path)) {
            if (g_ascii_strcasecmp(strrchr(path, '/'), "/README.md") != 0)
                g_ptr_array_add(roles, load(path, origin));
        } else if (depth < MAX_FOLDER_DEPTH &&
                   (origin != ORIGIN_PROJECT || !g_file_test(path, G_FILE_TEST_IS_SYMLINK))) {
            load_folder(roles, path, origin, depth + 1);
        }
    }
}

static struct role *load_by_file_name(GArray *places, const char *id)
{
    for (guint i = 0; i < places->len && *id && *id != '.' && !strchr(id, '/'); i++) {
        const struct place *place = &g_array_index(places, struct place, i);
        g_autofree char *path = g_strdup_printf("%s/%s.md", place->dir, id);
        if (file_exists(path))
            return load(path, place->origin);
    }
    return NULL;
}

/* Whether `id` leads to this role. The first to ask gets it, unless it is another's file name. */
static bool claim(GArray *places, GHashTable *taken, const struct role *role, const char *id)
{
    if (g_hash_table_contains(taken, id))
        return false;
    for (guint i = 0; i < places->len; i++) {
        g_autofree char *path = g_strdup_printf("%s/%s.md", g_array_index(places, struct place, i).dir, id);
        if (strcmp(path, role->path) == 0)
            break;
        if (file_exists(path))
            return false;
    }
    return g_hash_table_add(taken, g_strdup(id));
}

static GPtrArray *load_all(GArray *places)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < places->len; i++) {
        const struct place *place = &g_array_index(places, struct place, i);
        load_folder(all, place->dir, place->origin, 0);
    }
    GPtrArray *roles = g_ptr_array_new_with_free_func((GDestroyNotify)role_free);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < all->len; i++) {
        g_autoptr(role_t) role = all->pdata[i];
        if (role->name && claim(places, taken, role, role->name))
            text_set(&role->id, role->name);
        else if (!claim(places, taken, role, role->id))
            continue;
        g_ptr_array_add(roles, g_steal_pointer(&role));
    }
    return roles;
}

GPtrArray *roles_list(const char *cwd)
{
    g_autoptr(GArray) places = find_places(cwd);
    return load_all(places);
}

struct role *roles_find(const char *id, const char *cwd, GError **error)
{
    g_autoptr(GArray) places = find_places(cwd);
    struct role *role = load_by_file_name(places, id);
    if (role)
        return role;
    g_autoptr(GPtrArray) roles = load_all(places);
    g_autofree const char **ids = g_new0(const char *, roles->len + 1);
    guint found = roles->len;
    for (guint i = 0; i < roles->len; i++) {
        ids[i] = ((struct role *)roles->pdata[i])->id;
        if (strcmp(ids[i], id) == 0 || (found == roles->len && g_ascii_strcasecmp(ids[i], id) == 0))
            found = i;
    }
    if (found < roles->len)
        return g_ptr_array_steal_index(roles, found);
    g_autofree char *shown = text_summary(id, 60), *hint = text_suggest(id, ids);
    fail(error, ERR_CONFIG, "no role \"%s\"%s (see: subagentctl roles)", shown, hint);
    return NULL;
}
