#include "daemon/config/role.h"
#include "tests/unit/config_checks.h"

static struct role *parse(const char *text)
{
    struct role *role = role_new("/r.md", ORIGIN_USER);
    role_parse(role, text);
    return role;
}

static struct role *parse_front(const char *front)
{
    g_autofree char *text = g_strconcat("---\n", front, "\n---\nBody.\n", NULL);
    return parse(text);
}

static void instructions_follow_the_front_matter(void **state)
{
    static const char *const cases[][2] = {
        {"Just text.\n", "Just text."},
        {"Title\n---\nkey: value\n---\n", "Title\n---\nkey: value\n---"},
        {"\n \n--- \nmodel: m\n---\t\n\nOne.\n---\nTwo.\n\n", "One.\n---\nTwo."},
        {"---\n---\n    code\n", "    code"},
        {"---\nmodel: m\n---", "(none)"},
        {"", "(none)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(role_t) role = parse(cases[i][0]);
        assert_accepted(role->error);
        assert_string_equal(role->instructions ? role->instructions : "(none)", cases[i][1]);
    }
}

static void a_description_may_be_prose(void **state)
{
    static const char *const cases[][2] = {
        {"description: Use when: it's late", "Use when: it's late"},
        {"Description: Examples:\\n user: \"hi\"\n  and: more", "Examples:\\n user: \"hi\" and: more"},
        {"description: [WIP] \"Fast\" one", "[WIP] \"Fast\" one"},
        {"description: `x` runs", "`x` runs"},
        {"description: |\n  One: 1\n\n  Two", "One: 1 Two"},
        {"description: \"a: b\" # note", "a: b"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *front = g_strconcat(cases[i][0], "\n\npermissions: read-only", NULL);
        g_autoptr(role_t) role = parse_front(front);
        assert_accepted(role->error);
        assert_string_equal(role->description, cases[i][1]);
        assert_json(role->settings, "{'permissions':'read-only'}");
    }
}

static void keys_of_other_programs_become_ours(void **state)
{
    static const char *const cases[][2] = {
        {"name: n\ncolor: red\nmodel: inherit\ntags: [a]\ngoals: {a: b}\nmode: subagent\nbackground: true",
         "{}"},
        {"tools: Read, Grep\ndisallowedTools: Bash\nmaxTurns: 5",
         "{'tools':['Read','Grep'],'disallowed_tools':['Bash'],'max_turns':5}"},
        {"tools: *", "{}"},
        {"allowed-tools: Read", "{'tools':['Read']}"},
        {"permissionMode: plan", "{'permissions':'read-only'}"},
        {"permissionMode: dontAsk", "{'permissions':'ask','on_blocked':'deny'}"},
        {"permissionMode: acceptEdits\npermissions: edit", "{'permissions':'edit'}"},
        {"readonly: true", "{'permissions':'read-only'}"},
        {"readonly: false", "{}"},
        {"isolation: worktree\neffort: max\nmodel: Opus",
         "{'worktree':true,'thinking':'xhigh','model':'Opus'}"},
        {"thinking: minimal", "{'thinking':'low'}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(role_t) role = parse_front(cases[i][0]);
        assert_accepted(role->error);
        assert_json(role->settings, cases[i][1]);
        assert_json(role->warnings, "[]");
    }
}

static void keys_without_effect_get_a_warning(void **state)
{
    static const char *const cases[][2] = {
        {"modle: x", "/r.md: unknown key \"modle\"; did you mean \"model\"?"},
        {"work_trees: true", "did you mean \"worktree\"?"},
        {"hooks:\n  PreToolUse: []", "\"hooks\" is not supported"},
        {"excludeTools: bash", "\"excludeTools\" is not supported"},
        {"sandbox_mode: read-only", "\"sandbox_mode\" is not supported"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(role_t) role = parse_front(cases[i][0]);
        assert_accepted(role->error);
        assert_has(json_object_get_string(json_at(role->warnings, 0)), cases[i][1]);
    }
    g_autoptr(role_t) late = parse("# Title\n---\npermissions: read-only\n---\n");
    assert_has(json_text(late->warnings), "no effect outside front matter");
}

static void a_broken_role_says_where(void **state)
{
    static const char *const cases[][2] = {
        {"description: a: b\npermisions: read-only",
         "/r.md:3: unknown key \"permisions\"; did you mean \"permissions\"?"},
        {"tool: Read", "did you mean \"tools\"?"},
        {"permissionMode: strict", ":2: permissionMode: \"strict\" is not one of"},
        {"permissionMode: plan\npermissions: edit", "/r.md: permissionMode and permissions disagree"},
        {"description: Looks\n  permissions: read-only", ":3: broken YAML"},
        {"description: [open", "broken YAML"},
        {"description: a: b\nmodel: a: b", ":3: broken YAML"},
        {"permissions:read-only", "expected lines of"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(role_t) role = parse_front(cases[i][0]);
        assert_refused(role->error, cases[i][1]);
    }
    g_autoptr(role_t) open = parse("\n---\npermissions: read-only\nBody.");
    assert_refused(open->error, ":2: the front matter has no closing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instructions_follow_the_front_matter),
        cmocka_unit_test(a_description_may_be_prose),
        cmocka_unit_test(keys_of_other_programs_become_ours),
        cmocka_unit_test(keys_without_effect_get_a_warning),
        cmocka_unit_test(a_broken_role_says_where),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
