#include "daemon/config/role.h"

#include "common/text.h"
#include "daemon/config/document.h"
#include "daemon/config/settings.h"

#include <string.h>

/* Other programs' keys that have a meaning here. `maxTurns` and `disallowedTools` are ours in another case.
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
/* The author counts on these, and hooks often guard something. */
static const char *const not_applied[] = {"hooks", "mcpServers", "skills", "memory", "initialPrompt", NULL};
/* These only look like misspellings of ours. */
static const char *const unrelated[] = {"mode", "models", "date", "note", "role", NULL};
static const char *const claude_models[] = {"sonnet", "opus", "haiku", "fable", "opusplan", NULL};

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

static void warn(struct role *role, const char *problem)
{
    g_autofree char *shown = home_abbreviate(role->path);
    g_autofree char *warning = g_strdup_printf("%s: %s", shown, problem);
    if (json_count(role->warnings) < 10)
        json_object_array_add(role->warnings, json_object_new_string(warning));
}

static bool other_key(const char *key, void *data, GError **error)
{
    for (const char *const *known = not_applied; *known; known++) {
        if (document_same_word(*known, key)) {
            g_autofree char *problem = g_strdup_printf("\"%s\" is not supported, and has no effect", *known);
            warn(data, problem);
            return true;
        }
    }
    if (g_strv_contains(unrelated, key))
        return true;
    g_autoptr(GPtrArray) names = schema_fields(role_fields);
    for (guint i = 0; i < names->len; i++)
        names->pdata[i] = (void *)((const struct field *)names->pdata[i])->name;
    g_ptr_array_add(names, NULL);
    const char *nearest = text_nearest(key, (const char *const *)names->pdata);
    if (!nearest)
        return true;
    /* A warning would come too late for an agent that was meant to change nothing. */
    if (g_strv_contains(restrictions, nearest))
        return schema_find(role_fields, key, error) != NULL;
    g_autoptr(GError) unknown = NULL;
    schema_find(role_fields, key, &unknown);
    warn(data, unknown->message);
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

/* People write descriptions as prose, with colons and quotes that YAML rejects. Line numbers stay the same.
 */
static char *quote_description(const char *front)
{
    static const char key[] = "description:";
    const char *line = front;
    while (*line && g_ascii_strncasecmp(line, key, strlen(key)) != 0)
        line = next_line(line);
    if (!*line)
        return g_strdup(front);
    const char *start = line + strlen(key), *end = next_line(line);
    while (*end == ' ')
        end = next_line(end);
    g_autofree char *value = g_strndup(start, (size_t)(end - start - 1));
    g_auto(GStrv) parts = g_strsplit(value, "'", -1);
    g_autofree char *escaped = g_strjoinv("''", parts);
    return g_strdup_printf("%.*s '%s'\n%s", (int)(start - front), front, escaped, end);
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
    g_autofree char *model =
        json_str(settings, "model") ? g_ascii_strdown(json_str(settings, "model"), -1) : NULL;
    if (g_strcmp0(model, "inherit") == 0) {
        json_object_object_del(settings, "model");
    } else if (model && g_strv_contains(claude_models, model)) {
        json_set_str(settings, "model", model);
        role->model_of = "claude";
    }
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
    g_autofree char *repaired = document_is_yaml(front) ? NULL : quote_description(front);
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
    }
    if (!text_is_blank(text))
        role->instructions = g_strchomp(g_strdup(text + strspn(text, "\n")));
}
