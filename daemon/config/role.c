#include "daemon/config/role.h"

#include "common/text.h"
#include "daemon/config/document.h"
#include "daemon/config/home.h"
#include "daemon/config/settings.h"

#include <string.h>

enum {
    MAX_WARNINGS = 10,
    MAX_STRAY_LINES = 20,
};

/*
 * Other programs' keys that have a meaning here. `maxTurns` and `disallowedTools` are ours in another case.
 */
static const struct field foreign_fields[] = {
    {"permissionMode", FIELD_STRING,
     .choices = CHOICES("plan", "default", "manual", "dontAsk", "acceptEdits", "auto", "bypassPermissions")},
    {"readonly", FIELD_BOOL},
    {"allowed-tools", FIELD_STRINGS, .flags = FIELD_COMMAS},
    {"isolation", FIELD_STRING, .choices = CHOICES("worktree")},
    {"effort", FIELD_STRING},
    {0},
};

static const struct field role_fields[] = {
    {"thinking", FIELD_STRING, .choices = CHOICES("off", "minimal", "low", "medium", "high", "xhigh", "max")},
    {"", FIELD_INCLUDE, .members = role_settings},
    {"", FIELD_INCLUDE, .members = foreign_fields},
    {0},
};

/* A mode with no exact match becomes the next narrower one. */
static const struct translation {
    const char *key, *value, *our_key, *our_value;
} translations[] = {
    {"permissionMode", "plan", "permissions", "read-only"},
    {"permissionMode", "default", "permissions", "ask"},
    {"permissionMode", "manual", "permissions", "ask"},
    {"permissionMode", "dontAsk", "permissions", "ask"},
    {"permissionMode", "dontAsk", "on_blocked", "deny"},
    {"permissionMode", "acceptEdits", "permissions", "edit"},
    {"permissionMode", "auto", "permissions", "edit"},
    {"permissionMode", "bypassPermissions", "permissions", "bypass"},
    {"readonly", "true", "permissions", "read-only"},
    {"effort", "low", "thinking", "low"},
    {"effort", "medium", "thinking", "medium"},
    {"effort", "high", "thinking", "high"},
    {"effort", "xhigh", "thinking", "xhigh"},
    {"effort", "max", "thinking", "xhigh"},
};

static const char *const restrictions[] = {"permissions",      "permissionMode", "readonly", "tools",
                                           "disallowed_tools", "allowed-tools",  NULL};
/* The author counts on a key that has one of these in its name, and it often guards something. */
static const char *const weighty[] = {"hook", "mcp",   "skill",   "memory",   "prompt",  "tool", "permission",
                                      "deny", "allow", "sandbox", "approval", "timeout", NULL};
/* These only look like misspellings of ours. */
static const char *const unrelated[] = {"mode", "note", "todos", NULL};

struct role *role_new(const char *path, enum role_origin origin)
{
    struct role *role = g_new0(struct role, 1);
    g_autofree char *file = g_path_get_basename(path);
    role->id = text_plain(file, (gssize)(strlen(file) - strlen(".md")));
    role->path = g_strdup(path);
    role->origin = origin;
    role->settings = json_object_new_object();
    role->warnings = json_object_new_array();
    return role;
}

void role_free(struct role *role)
{
    if (!role)
        return;
    g_free(role->id);
    g_free(role->path);
    g_free(role->name);
    g_free(role->description);
    g_free(role->instructions);
    json_object_put(role->settings);
    json_object_put(role->warnings);
    g_clear_error(&role->error);
    g_free(role);
}

G_GNUC_PRINTF(2, 3) static void warn(struct role *role, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *file = home_abbreviate(role->path), *warning = g_strconcat(file, ": ", problem, NULL);
    if (json_count(role->warnings) < MAX_WARNINGS)
        json_object_array_add(role->warnings, json_object_new_string(warning));
}

static const char *misspelt_key(const char *key)
{
    g_autoptr(GPtrArray) fields = schema_fields(role_fields);
    g_autofree const char **names = g_new0(const char *, fields->len + 1);
    for (guint i = 0, count = 0; i < fields->len; i++) {
        const struct field *field = fields->pdata[i];
        if (*field->name == *key)
            names[count++] = field->name;
    }
    return g_strv_contains(unrelated, key) ? NULL : text_nearest(key, names);
}

static bool other_key(const char *key, void *data, GError **error)
{
    struct role *role = data;
    g_autofree char *shown = text_summary(key, 60), *lower = g_ascii_strdown(shown, -1);
    const char *meant = misspelt_key(lower);
    /* A warning would come too late for an agent that was meant to change nothing. */
    if (meant && g_strv_contains(restrictions, meant))
        return fail(error, ERR_CONFIG, "unknown key \"%s\"; did you mean \"%s\"?", shown, meant);
    const char *const *part = weighty;
    while (*part && !strstr(lower, *part))
        part++;
    if (meant)
        warn(role, "unknown key \"%s\"; did you mean \"%s\"?", shown, meant);
    else if (*part)
        warn(role, "\"%s\" is not supported, and has no effect", shown);
    return true;
}

static const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

static bool is_fence(const char *line)
{
    if (!g_str_has_prefix(line, "---"))
        return false;
    line += strspn(line, "-");
    line += strspn(line, " \t");
    return !*line || *line == '\n';
}

/* A restriction that a line among the first few of `text` seems to set. */
static const char *stray_restriction(const char *text)
{
    for (int count = 0; *text && count < MAX_STRAY_LINES; count++, text = next_line(text)) {
        g_autofree char *key = g_strstrip(g_strndup(text, strcspn(text, ":\n")));
        for (const char *const *name = restrictions; *name && text[strcspn(text, ":\n")] == ':'; name++)
            if (g_ascii_islower(*key) && document_same_word(key, *name))
                return *name;
    }
    return NULL;
}

/* People write descriptions as prose, with colons and quotes that YAML rejects, and `tools: *` for all. */
static bool is_prose(const char *key, const char *value)
{
    if (document_same_word(key, "tools"))
        return *value == '*';
    const char *opened = *value ? strchr("[]{}\"\"''", *value) : NULL;
    return document_same_word(key, "description") && *value != '|' && *value != '>' &&
           (!opened || strchr(value + 1, opened[1]));
}

/* Line numbers stay the same, for the errors that remain. */
static char *quote_prose(const char *front)
{
    GString *quoted = g_string_new(NULL);
    for (const char *line = front, *end; *line; line = end) {
        for (end = next_line(line); *end == ' ';)
            end = next_line(end);
        g_autofree char *entry = g_strndup(line, (size_t)(end - line - 1));
        g_auto(GStrv) pair = g_strsplit(entry, ":", 2);
        const char *value = pair[0] && pair[1] ? pair[1] + strspn(pair[1], " \t") : NULL;
        if (value && is_prose(g_strchomp(pair[0]), value) && !stray_restriction(next_line(entry))) {
            g_auto(GStrv) parts = g_strsplit(value, "'", -1);
            g_autofree char *escaped = g_strjoinv("''", parts);
            g_string_append_printf(quoted, "%s: '%s'\n", pair[0], escaped);
        } else {
            g_string_append_len(quoted, line, end - line);
        }
    }
    return g_string_free(quoted, FALSE);
}

static bool adopt(json_object *settings, const char *key, const char *our_key, json_object *value,
                  GError **error)
{
    json_object *ours = json_get(settings, our_key);
    bool agree = !ours || json_object_equal(ours, value);
    json_set(settings, our_key, value);
    return agree || fail(error, ERR_CONFIG, "%s and %s disagree; keep one of them", key, our_key);
}

static bool translate(struct role *role, GError **error)
{
    json_object *settings = role->settings, *allowed = json_get(settings, "allowed-tools");
    if (json_is(settings, "thinking", "minimal"))
        json_set_str(settings, "thinking", "low");
    if (json_is(settings, "thinking", "max"))
        json_set_str(settings, "thinking", "xhigh");
    for (size_t i = 0; i < G_N_ELEMENTS(translations); i++) {
        const struct translation *rule = &translations[i];
        if (g_strcmp0(json_object_get_string(json_get(settings, rule->key)), rule->value) == 0 &&
            !adopt(settings, rule->key, rule->our_key, json_object_new_string(rule->our_value), error))
            return false;
    }
    if (allowed && !adopt(settings, "allowed-tools", "tools", json_object_get(allowed), error))
        return false;
    if (json_get(settings, "isolation") &&
        !adopt(settings, "isolation", "worktree", json_object_new_boolean(true), error))
        return false;
    for (const struct field *field = foreign_fields; field->name; field++)
        json_object_object_del(settings, field->name);

    json_object *tools = json_get(settings, "tools");
    if (json_count(tools) == 1 && strcmp(json_object_get_string(json_at(tools, 0)), "*") == 0)
        json_object_object_del(settings, "tools");
    if (json_str(settings, "model") && g_ascii_strcasecmp(json_str(settings, "model"), "inherit") == 0)
        json_object_object_del(settings, "model");
    return true;
}

static char *take_line(json_object *settings, const char *key, size_t max)
{
    const char *text = json_str(settings, key);
    char *line = text_is_blank(text) ? NULL : text_summary(text, max);
    json_object_object_del(settings, key);
    return line;
}

static bool parse_front(struct role *role, const char *front, int lines_before)
{
    const struct document document = {role->path, lines_before, other_key, role};
    g_autofree char *repaired = document_is_yaml(front) ? NULL : quote_prose(front);
    json_object *settings = document_parse(&document, repaired ? repaired : front, role_fields, &role->error);
    if (!settings)
        return false;
    json_object_put(role->settings);
    role->settings = settings;
    role->name = take_line(settings, "name", 100);
    role->description = take_line(settings, "description", 1000);
    if (translate(role, &role->error))
        return true;
    g_autofree char *shown = home_abbreviate(role->path);
    g_prefix_error(&role->error, "%s: ", shown);
    return false;
}

void role_parse(struct role *role, const char *text)
{
    int line = 1;
    for (; g_ascii_isspace(*text); text++)
        line += *text == '\n';
    if (is_fence(text)) {
        const char *start = next_line(text), *end = start;
        while (*end && !is_fence(end))
            end = next_line(end);
        if (!*end) {
            g_autofree char *shown = home_abbreviate(role->path);
            fail(&role->error, ERR_CONFIG, "%s:%d: the front matter has no closing \"---\"", shown, line);
            return;
        }
        g_autofree char *front = g_strndup(start, (size_t)(end - start));
        if (!parse_front(role, front, line))
            return;
        text = next_line(end);
    } else if (stray_restriction(text)) {
        warn(role, "\"%s\" has no effect outside front matter, which starts with \"---\" on the first line",
             stray_restriction(text));
    }
    if (!text_is_blank(text))
        role->instructions = g_strchomp(g_strdup(text + strspn(text, "\n")));
}
