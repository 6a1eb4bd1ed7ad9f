#include "daemon/harness/codex/overrides.h"

#include "daemon/harness/harness.h"
#include "daemon/harness/hooks.h"

void override(GStrvBuilder *argv, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *setting = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_strv_builder_add_many(argv, "-c", setting, NULL);
}

char *toml_quote(const char *text)
{
    /* TOML has JSON's escapes, but for the optional one of a slash. */
    g_autoptr(json_object) string = json_object_new_string(text);
    return g_strdup(json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));
}

void override_string(GStrvBuilder *argv, const char *key, const char *value)
{
    g_autofree char *quoted = value ? toml_quote(value) : NULL;
    if (quoted)
        override(argv, "%s=%s", key, quoted);
}

struct hook {
    const char *event, *key; /* as in the settings, and as in the table of trusted hooks */
    const char *command, *matcher;
    bool whole; /* its output reaches the model however long it is */
};

static char *hook_group(const struct hook *hook)
{
    g_autofree char *command = toml_quote(hook->command);
    g_autofree char *matcher =
        hook->matcher ? g_strdup_printf("matcher=\"%s\",", hook->matcher) : g_strdup("");
    return g_strdup_printf("{%shooks=[{type=\"command\",command=%s,timeout=%d%s}]}", matcher, command,
                           HOOK_WAIT_TIMEOUT, hook->whole ? ",additionalContextLimit=0" : "");
}

/* Codex hashes the JSON of a group, with its keys sorted and its defaults filled in. */
static char *hook_hash(const struct hook *hook)
{
    g_autofree char *command = toml_quote(hook->command);
    g_autofree char *matcher =
        hook->matcher ? g_strdup_printf(",\"matcher\":\"%s\"", hook->matcher) : g_strdup("");
    g_autofree char *identity = g_strdup_printf("{\"event_name\":\"%s\",\"hooks\":[{%s\"async\":false,"
                                                "\"command\":%s,\"timeout\":%d,\"type\":\"command\"}]%s}",
                                                hook->key, hook->whole ? "\"additionalContextLimit\":0," : "",
                                                command, HOOK_WAIT_TIMEOUT, matcher);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
}

void override_hooks(GStrvBuilder *argv, bool with_role, bool read_only, bool with_guard)
{
    /*
     * What a SessionStart hook prints becomes a developer message. Unlike developer_instructions, that keeps
     * the role out of the argv and leaves the user's own in force. A resumed conversation has it already; a
     * compacted one has lost it. The heading keeps a role that starts with a bracket from being read as JSON.
     */
    const char *role = "echo '# Your role'; cat \"$SUBAGENT_RUNTIME/" ROLE_FILE "\"";
    g_autofree char *relay = hook_command(false), *ask = hook_command(true);
    g_autofree char *guard = hook_guard_command();
    const struct hook hooks[] = {
        {"SessionStart", "session_start", relay},
        {"SessionStart", "session_start", with_role ? role : NULL, "startup|clear|compact", .whole = true},
        {"UserPromptSubmit", "user_prompt_submit", relay},
        {"PreToolUse", "pre_tool_use", relay},
        {"PreToolUse", "pre_tool_use", with_guard ? guard : NULL, "^Bash$"},
        {"PostToolUse", "post_tool_use", relay},
        /* With approvals off, Codex refuses an MCP tool that may write, unless this hook is there to ask. */
        {"PermissionRequest", "permission_request", read_only ? NULL : ask},
    };

    g_autoptr(GString) trusted = g_string_new(NULL), groups = g_string_new(NULL);
    int index = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++) {
        if (hooks[i].command) {
            g_autofree char *group = hook_group(&hooks[i]), *hash = hook_hash(&hooks[i]);
            g_string_append_printf(groups, "%s,", group);
            g_string_append_printf(trusted,
                                   "%s\"/<session-flags>/config.toml:%s:%d:0\"={trusted_hash=\"sha256:%s\"}",
                                   trusted->len ? "," : "", hooks[i].key, index++, hash);
        }
        if (i + 1 == G_N_ELEMENTS(hooks) || !g_str_equal(hooks[i].event, hooks[i + 1].event)) {
            override(argv, "hooks.%s=[%s]", hooks[i].event, groups->str);
            g_string_truncate(groups, 0);
            index = 0;
        }
    }
    override(argv, "hooks.state={%s}", trusted->str);
}
