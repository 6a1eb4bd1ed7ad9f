#include "daemon/harness/profile.h"

#include "common/env.h"
#include "common/file.h"
#include "daemon/config/foreign.h"
#include "daemon/harness/credentials.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOME_DIR "home"

struct builder {
    const struct profile *profile;
    struct session *session;
    struct launch *launch;
    const char *base, *overlay, *dir;
    const char *home; /* where the base's `in_home` parts are */
    struct credentials *credentials;
};

bool profile_is_built(const struct profile *profile, json_object *spec)
{
    return profile && (profile->always || (json_str(spec, "config_dir") &&
                                           (profile->subdir || !json_is(spec, "config_mode", "replace"))));
}

char *profile_file(const struct profile *profile, const struct session *session, const char *name)
{
    return g_build_filename(session->dir, HOME_DIR, profile->subdir ? profile->subdir : "", name, NULL);
}

/* NULL if there is no such entry, or no `dir`. `flags` are those of fstatat. */
static char *existing(const char *dir, const char *name, int flags)
{
    g_autofree char *path = dir ? g_build_filename(dir, name, NULL) : NULL;
    struct stat st;
    return path && fstatat(AT_FDCWD, path, &st, flags) == 0 ? g_steal_pointer(&path) : NULL;
}

/* A directory without the links of an earlier launch, whose sources may have gone. */
static bool make_unlinked(const char *dir, GError **error)
{
    if (g_mkdir_with_parents(dir, 0700) < 0)
        return fail_errno(error, "cannot make %s", dir);
    g_autoptr(GDir) entries = g_dir_open(dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            unlink(path);
    }
    return true;
}

/* Whatever already has the name keeps it. */
static bool add_link(const char *source, const char *path, GError **error)
{
    return !source || symlink(source, path) == 0 || errno == EEXIST ||
           fail_errno(error, "cannot link %s to %s", path, source);
}

static bool link_entries(const char *from, const char *to, bool hidden_too, GError **error)
{
    g_autoptr(GDir) entries = from ? g_dir_open(from, 0, NULL) : NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *source = g_build_filename(from, name, NULL),
                        *path = g_build_filename(to, name, NULL);
        if ((hidden_too || *name != '.') && !add_link(source, path, error))
            return false;
    }
    return true;
}

static bool outline(const char *from, const char *to, GError **error)
{
    g_autoptr(GDir) entries = from ? g_dir_open(from, 0, NULL) : NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *source = g_build_filename(from, name, NULL),
                        *path = g_build_filename(to, name, NULL);
        if (g_file_test(source, G_FILE_TEST_IS_DIR) && g_mkdir_with_parents(path, 0700) < 0)
            return fail_errno(error, "cannot make %s", path);
    }
    return true;
}

static bool copy(const char *source, const char *path, GError **error)
{
    if (!source) {
        unlink(path);
        return true;
    }
    size_t length;
    g_autofree char *bytes = foreign_read(source, &length, error);
    return bytes && file_write(path, bytes, (gssize)length, error);
}

static bool merge(struct builder *builder, const struct part *part, const char *const sources[2],
                  const char *path, GError **error)
{
    g_autoptr(json_object) settings = json_object_new_object();
    for (int i = 0; i < 2; i++) {
        g_autoptr(json_object) layer =
            sources[i] ? foreign_load(sources[i], error) : json_object_new_object();
        if (!layer)
            return false;
        foreign_merge(settings, layer);
    }
    return (!part->amend || part->amend(builder->session, builder->launch, settings, error)) &&
           file_write(path, json_text(settings), -1, error);
}

static bool add_part(struct builder *builder, const struct part *part, GError **error)
{
    const char *base_dir = part->in_home ? builder->home : builder->base;
    g_autofree char *base = existing(base_dir, part->name, 0);
    /* A broken link must not leave the agent with the base's settings or login in silence. */
    g_autofree char *overlay = existing(builder->overlay, part->name, AT_SYMLINK_NOFOLLOW);
    g_autofree char *path = g_build_filename(builder->dir, part->name, NULL);
    const char *chosen = overlay ? overlay : base;
    if (part->once && file_exists(path))
        return true;
    switch (part->kind) {
    case PART_MERGED:
        return part->amend || overlay ? merge(builder, part, CHOICES(base, overlay), path, error)
                                      : copy(chosen, path, error);
    case PART_UNITED:
        /* Hidden entries are the program's own bookkeeping, which it would rewrite through a link. */
        return make_unlinked(path, error) && link_entries(overlay, path, false, error) &&
               link_entries(base, path, false, error);
    case PART_OUTLINED:
        return outline(base, path, error);
    case PART_LINKED:
        return add_link(chosen, path, error);
    case PART_COPIED:
        return copy(chosen, path, error);
    case PART_STACKED: {
        g_autofree char *second = g_build_filename(builder->dir, part->stacked_as, NULL);
        return copy(base, path, error) && copy(overlay, second, error);
    }
    case PART_CREDENTIAL: {
        g_autofree char *usual = g_build_filename(base_dir, part->name, NULL);
        /* A program makes such a file for want of a login, and it would hide one that was made since. */
        if (chosen && credentials_are_blank(path))
            unlink(path);
        credentials_add(builder->credentials, path, chosen ? chosen : usual);
        return add_link(chosen, path, error);
    }
    }
    return true;
}

static bool build(struct builder *builder, GError **error)
{
    g_autoptr(credentials_t) credentials = credentials_new(builder->session->dir);
    builder->credentials = credentials;
    if (!make_unlinked(builder->dir, error))
        return false;
    for (const struct part *part = builder->profile->parts; part->name; part++)
        if (!add_part(builder, part, error))
            return false;
    return link_entries(builder->overlay, builder->dir, false, error) && credentials_save(credentials, error);
}

bool profile_apply(const struct profile *profile, struct session *session, struct launch *launch,
                   GError **error)
{
    const char *given = profile ? json_str(session->spec, "config_dir") : NULL;
    if (given && !g_file_test(given, G_FILE_TEST_IS_DIR))
        return fail(error, ERR_CONFIG, "config_dir: %s is no longer a directory", given);
    if (!profile_is_built(profile, session->spec)) {
        if (given)
            launch->env = g_environ_setenv(launch->env, profile->variable, given, true);
        return true;
    }

    const char *set = g_environ_getenv(launch->env, profile->variable);
    const char *home = env_home(launch->env);
    bool redirected = set && *set, replace = given && json_is(session->spec, "config_mode", "replace");
    g_autofree char *root =
        redirected ? g_canonicalize_filename(set, session->cwd) : g_build_filename(home, profile->base, NULL);
    g_autofree char *base = replace ? g_strdup(given) : g_build_filename(root, profile->subdir, NULL);
    g_autofree char *own_root = g_build_filename(session->dir, HOME_DIR, NULL);
    g_autofree char *dir = profile_file(profile, session, NULL);
    struct builder builder = {
        profile, session, launch, base, replace ? NULL : given, dir, redirected || replace ? base : home,
    };
    bool made = (!profile->subdir || make_unlinked(own_root, error)) &&
                (replace && !profile->always ? add_link(given, dir, error) : build(&builder, error)) &&
                (!profile->subdir || link_entries(root, own_root, true, error));
    launch->env = env_redirect(launch->env, profile->variable, own_root);
    return made;
}

void profile_tidy(const struct profile *profile, const struct session *session)
{
    if (!profile_is_built(profile, session->spec))
        return;
    g_autofree char *dir = profile_file(profile, session, NULL);
    /* With `replace` it may lead to the user's own. */
    if (g_file_test(dir, G_FILE_TEST_IS_SYMLINK))
        return;
    for (const struct part *part = profile->parts; part->name; part++) {
        if (part->once || (part->kind != PART_MERGED && part->kind != PART_STACKED))
            continue;
        for (const char *const *name = CHOICES(part->name, part->stacked_as); *name; name++) {
            g_autofree char *path = g_build_filename(dir, *name, NULL);
            unlink(path);
        }
    }
}
