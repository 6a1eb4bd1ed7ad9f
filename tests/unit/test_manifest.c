#include "daemon/harness/custom/manifest.h"
#include "tests/unit/config_checks.h"

static const struct harness *load(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) manifest = manifest_parse("/m.yaml", text, &error);
    assert_accepted(error);
    return manifest_harness("m", manifest);
}

static void assert_argv(const char *text, const char *settings, bool resume, const char *expected)
{
    const struct harness *harness = load(text);
    g_autoptr(json_object) spec = json_load(settings);
    json_set(spec, "manifest", json_object_get(harness->manifest));
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "/found/tool");
    struct session session = {.id = "ID", .dir = "/none", .cwd = "/", .spec = spec};
    assert_true(harness->launch(&session, &(struct launch){.argv = builder, .resume = resume}, NULL));
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autoptr(json_object) words = json_from_strv((const char *const *)argv);
    assert_json(words, expected);
}

static void placeholders_are_replaced_once_within_a_word(void **state)
{
    assert_argv("command: [tool, '{id}:{model}:{other}', '{runtime}', '{prompt_file}', '{role_file}']",
                "{'model':'a {id}'}", false,
                "['/found/tool','ID:a {id}:{other}','/none','/none/prompt.txt','/dev/null']");
    assert_argv("command: tool --model={model} {provider} end", "{}", false, "['/found/tool','','end']");
}

static void a_resume_has_its_own_command(void **state)
{
    assert_argv("command: tool a\nresume_command: tool -r {id}", "{}", false, "['/found/tool','a']");
    assert_argv("command: tool a\nresume_command: tool -r {id}", "{}", true, "['/found/tool','-r','ID']");
    assert_argv("command: tool a\nresume_command: /bin/sh b", "{}", true, "['/bin/sh','b']");
    assert_argv("command: tool a", "{}", true, "['/found/tool','a']");
}

static void abilities_follow_from_the_manifest(void **state)
{
    const struct harness *tui = load("command: tool {model}\nresume_command: tool\nprompt: literal");
    assert_int_equal(tui->abilities, CAN_MODEL | CAN_RESUME | CAN_COUNT_TURNS);
    assert_int_equal(tui->delivery, DELIVER_TERMINAL);
    assert_int_equal(tui->role, ROLE_PREFIX);
    g_autoptr(GArray) strokes = strokes_new();
    tui->compose(NULL, "hi", strokes);
    assert_int_equal(g_array_index(strokes, struct stroke, 0).kind, STROKE_TYPE);

    const struct harness *batch = load("command: tool {prompt_file} {role_file}\npermissions: read-only");
    assert_int_equal(batch->abilities, CAN_HEADLESS | CAN_READ_ONLY);
    assert_int_equal(batch->delivery, DELIVER_FILE);
    assert_int_equal(batch->role, ROLE_NATIVE);
    assert_true(batch->ends_on_exit);

    g_autoptr(json_object) stored = json_load(json_text(tui->manifest));
    assert_ptr_equal(manifest_harness("m", stored), tui);
}

static void a_broken_manifest_is_refused(void **state)
{
    static const char *const cases[][2] = {
        {"", "/m.yaml: command is missing"},
        {"command: ['']", "command is missing"},
        {"command: x\nresume_command: []", "names no program"},
        {"command: x\ncompleton: exit", ":2: unknown key \"completon\"; did you mean \"completion\"?"},
        {"command: x\nrole: file", "has no {role_file}"},
        {"command: x\ncolor: '#(id)xx'", "color must look like"},
        {"command: x\nsigil: \"\\e[2J\"", "sigil must be"},
        {"command: x\npermissions: model", "may list only"},
        {"command: x\npermissions: ask, edit", "has no {permissions}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(manifest_parse("/m.yaml", cases[i][0], &error));
        assert_refused(error, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(placeholders_are_replaced_once_within_a_word),
        cmocka_unit_test(a_resume_has_its_own_command),
        cmocka_unit_test(abilities_follow_from_the_manifest),
        cmocka_unit_test(a_broken_manifest_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
