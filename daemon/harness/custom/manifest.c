#include "daemon/harness/custom/manifest.h"

#include "common/env.h"
#include "common/file.h"
#include "common/text.h"
#include "daemon/config/document.h"
#include "daemon/config/home.h"
#include "daemon/config/settings.h"
#include "daemon/harness/abilities.h"

#include <string.h>

static const struct field manifest_fields[] = {
    {"description", FIELD_STRING},
    {"command", FIELD_STRINGS, .flags = FIELD_ARGV},
    {"resume_command", FIELD_STRINGS, .flags = FIELD_ARGV},
    {"prompt", FIELD_STRING, .choices = CHOICES("paste", "literal", "file")},
    {"completion", FIELD_STRING, .choices = CHOICES("signal", "exit")},
    {"role", FIELD_STRING, .choices = CHOICES("prefix", "file", "none")},
    {"permissions", FIELD_STRINGS, .flags = FIELD_COMMAS},
    {"stop_keys", FIELD_STRINGS, .flags = FIELD_COMMAS},
    {"color", FIELD_STRING},
    {"sigil", FIELD_STRING},
    {0},
};

static bool uses(json_object *manifest, const char *placeholder)
{
    JSON_EACH (word, json_get(manifest, "command"))
        if (strstr(json_object_get_string(word), placeholder))
            return true;
    return false;
}

static void set_default(json_object *manifest, const char *key, const char *value)
{
    if (!json_get(manifest, key))
        json_set_str(manifest, key, value);
}

static bool names_program(json_object *command)
{
    return !text_is_blank(json_object_get_string(json_at(command, 0)));
}

static const char *find_problem(json_object *manifest)
{
    const char *color = json_str(manifest, "color"), *sigil = json_str(manifest, "sigil");
    g_autofree char *plain_sigil = text_summary(sigil, 4);
    if (!names_program(json_get(manifest, "command")))
        return "command is missing; write it like [mytool, --tui]";
    if (json_get(manifest, "resume_command") && !names_program(json_get(manifest, "resume_command")))
        return "resume_command names no program";
    if (json_is(manifest, "role", "file") && !uses(manifest, "{role_file}"))
        return "role is \"file\", but command has no {role_file}";
    if (strlen(color) != 7 || *color != '#' || strspn(color + 1, "0123456789abcdefABCDEF") != 6)
        return "color must look like \"#d97757\"";
    if (!*sigil || strcmp(sigil, plain_sigil) != 0)
        return "sigil must be one symbol";
    JSON_EACH (mode, json_get(manifest, "permissions"))
        if (permission_rank(json_object_get_string(mode)) < 0)
            return "permissions may list only read-only, ask, edit and bypass";
    if (json_count(json_get(manifest, "permissions")) > 1 && !uses(manifest, "{permissions}"))
        return "permissions lists several modes, but command has no {permissions} to tell them apart";
    return NULL;
}

json_object *manifest_parse(const char *path, const char *text, GError **error)
{
    g_autoptr(json_object) manifest = document_parse(&(struct document){path}, text, manifest_fields, error);
    if (!manifest)
        return NULL;
    set_default(manifest, "prompt", uses(manifest, "{prompt_file}") ? "file" : "paste");
    set_default(manifest, "completion", json_is(manifest, "prompt", "file") ? "exit" : "signal");
    set_default(manifest, "role", uses(manifest, "{role_file}") ? "file" : "prefix");
    set_default(manifest, "color", "#8a8a8a");
    set_default(manifest, "sigil", "◇");
    const char *problem = find_problem(manifest);
    if (!problem)
        return g_steal_pointer(&manifest);
    g_autofree char *shown = home_abbreviate(path);
    fail(error, ERR_CONFIG, "%s: %s", shown, problem);
    return NULL;
}

struct placeholder {
    const char *name, *value;
};

/* One pass, so that a value is never searched for placeholders. NULL for an option whose value is unset. */
static char *fill(const char *word, const struct placeholder *placeholders)
{
    g_autoptr(GString) filled = g_string_new(NULL);
    for (const char *at = word; *at;) {
        const struct placeholder *match = placeholders;
        while (match->name && strncmp(at, match->name, strlen(match->name)) != 0)
            match++;
        if (!match->name) {
            g_string_append_c(filled, *at++);
            continue;
        }
        if (match->value)
            g_string_append(filled, match->value);
        else if (*word == '-' && at > word && at[-1] == '=')
            return NULL;
        at += strlen(match->name);
    }
    return g_string_free(g_steal_pointer(&filled), FALSE);
}

static bool launch_custom(struct session *session, struct launch *launch, GError **error)
{
    json_object *spec = session->spec, *manifest = json_get(spec, "manifest");
    json_object *first = json_get(manifest, "command"), *again = json_get(manifest, "resume_command");
    json_object *command = launch->resume && again ? again : first;
    if (!json_object_equal(json_at(command, 0), json_at(first, 0))) {
        g_autofree char *program =
            env_find_program(launch->env, session->cwd, json_object_get_string(json_at(command, 0)), error);
        if (!program)
            return false;
        g_strfreev(g_strv_builder_end(launch->argv));
        g_strv_builder_add(launch->argv, program);
    }
    g_autofree char *prompt_file = g_build_filename(session->dir, PROMPT_FILE, NULL);
    g_autofree char *role_file = g_build_filename(session->dir, ROLE_FILE, NULL);
    const struct placeholder placeholders[] = {
        {"{id}", session->id},
        {"{model}", json_str(spec, "model")},
        {"{provider}", json_str(spec, "provider")},
        {"{thinking}", json_str(spec, "thinking")},
        {"{permissions}", json_str(spec, "permissions")},
        {"{prompt_file}", prompt_file},
        {"{role_file}", file_exists(role_file) ? role_file : "/dev/null"},
        {"{runtime}", session->dir},
        {0},
    };
    for (size_t i = 1; i < json_count(command); i++) {
        g_autofree char *word = fill(json_object_get_string(json_at(command, i)), placeholders);
        if (word)
            g_strv_builder_add(launch->argv, word);
    }
    return true;
}

static void compose_literal(struct session *session, const char *text, GArray *strokes)
{
    strokes_add(strokes, STROKE_TYPE, text);
}

static unsigned find_abilities(json_object *manifest)
{
    unsigned abilities = (uses(manifest, "{model}") ? CAN_MODEL : 0) |
                         (uses(manifest, "{provider}") ? CAN_PROVIDER : 0) |
                         (uses(manifest, "{thinking}") ? CAN_THINKING : 0) |
                         (json_get(manifest, "resume_command") ? CAN_RESUME : 0) |
                         (json_is(manifest, "prompt", "file") ? CAN_HEADLESS : 0) |
                         (json_is(manifest, "completion", "signal") ? CAN_COUNT_TURNS : 0);
    JSON_EACH (mode, json_get(manifest, "permissions"))
        abilities |= permission_ability(json_object_get_string(mode));
    return abilities;
}

const struct harness *manifest_harness(const char *id, json_object *manifest)
{
    static GHashTable *interned;
    if (!interned)
        interned = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *key = g_strconcat(id, "/", json_text(manifest), NULL);
    struct harness *harness = g_hash_table_lookup(interned, key);
    if (harness)
        return harness;
    bool exits = json_is(manifest, "completion", "exit");
    json_object *stop_keys = json_get(manifest, "stop_keys");
    harness = g_new(struct harness, 1);
    *harness = (struct harness){
        .id = g_strdup(id),
        .program = json_object_get_string(json_at(json_get(manifest, "command"), 0)),
        .color = json_str(manifest, "color"),
        .sigil = json_str(manifest, "sigil"),
        .sentinel = exits ? "the program's exit" : "subagentctl signal done",
        .abilities = find_abilities(manifest),
        .role = json_is(manifest, "role", "file")     ? ROLE_NATIVE
                : json_is(manifest, "role", "prefix") ? ROLE_PREFIX
                                                      : ROLE_NONE,
        .delivery = json_is(manifest, "prompt", "file") ? DELIVER_FILE : DELIVER_TERMINAL,
        .ends_on_exit = exits,
        .stop_keys = json_count(stop_keys) ? (const char *const *)json_to_strv(stop_keys) : NULL,
        .manifest = json_object_get(manifest),
        .launch = launch_custom,
        .compose = json_is(manifest, "prompt", "literal") ? compose_literal : NULL,
    };
    g_hash_table_insert(interned, g_steal_pointer(&key), harness);
    return harness;
}
