#include "daemon/agent/guard.h"
#include "daemon/harness/harness.h"
#include "tests/unit/config_checks.h"

/* An expectation is the settings afterwards, or part of the refusal. */
static void assert_outcome(json_object *settings, const GError *error, const char *expected)
{
    if (*expected != '{') {
        assert_refused(error, expected);
        return;
    }
    assert_accepted(error);
    assert_json(settings, expected);
}

static void a_project_role_only_narrows(void **state)
{
    static const struct {
        const char *settings, *expected, *hidden, *flags, *configured, *usually;
        bool custom, other;
    } cases[] = {
        {"{'model':'a/b[1m]','max_turns':3,'trust':false}",
         "{'model':'a/b[1m]','max_turns':3,'trust':false}"},
        {"{'permissions':'ask'}", "{'permissions':'ask'}"},
        {"{'permissions':'edit'}", "cannot widen permissions to edit"},
        {"{'permissions':'bypass'}", "cannot widen", .configured = "edit", .usually = "edit"},
        {"{'permissions':'edit'}", "{'permissions':'edit'}", .configured = "edit", .usually = "edit"},
        {"{'permissions':'ask'}", "cannot widen", .configured = "read-only", .usually = "read-only"},
        {"{'permissions':'bypass'}", "{'permissions':'bypass'}", .flags = "{'permissions':'ask'}"},
        {"{'env':['A=1']}", "cannot set env", .flags = "{'env':['B=2']}"},
        {"{'extensions':['x.ts']}", "cannot set extensions"},
        {"{'stop_keys':['Enter']}", "cannot set stop_keys"},
        {"{'trust':true}", "cannot set trust"},
        {"{'backend':'spawn'}", "cannot set backend"},
        {"{'branch':'main'}", "cannot set branch"},
        {"{'model':'$(id)'}", "shell characters in model"},
        {"{'harness':'shell'}", "cannot choose the shell harness", .custom = true},
        {"{'harness':'shell'}", "{'harness':'shell'}", .flags = "{'harness':'shell'}", .custom = true},
        {"{'harness':'pi'}", "{'harness':'pi'}"},
        {"{'harness':'pi'}", "{'harness':'pi','permissions':'ask'}", .other = true},
        {"{'harness':'pi'}", "{'harness':'pi','permissions':'ask'}", .configured = "bypass", .other = true},
        {"{'harness':'pi'}", "{'harness':'pi','permissions':'read-only'}", .usually = "read-only",
         .other = true},
        {"{}", "{'permissions':'read-only'}", .hidden = "{'permissions':'read-only'}"},
        {"{'permissions':'ask'}", "cannot widen", .hidden = "{'permissions':'read-only'}"},
        {"{'permissions':'bypass'}", "cannot widen", .hidden = "{'permissions':'bypass'}"},
        {"{}", "{}", .hidden = "{'permissions':'bypass'}"},
        {"{'tools':['read','Bash']}", "{'tools':['read'],'disallowed_tools':['Edit']}",
         .hidden = "{'tools':['Read','Grep'],'disallowed_tools':['Edit']}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_object) settings = json_load(cases[i].settings);
        g_autoptr(json_object) hidden = json_load(cases[i].hidden);
        g_autoptr(json_object) flags = json_load(cases[i].flags);
        g_autoptr(GError) error = NULL;
        const struct project_role role = {
            settings, hidden, flags, cases[i].configured, cases[i].usually, cases[i].custom, cases[i].other};
        assert_int_equal(guard_project_role(&role, &error), *cases[i].expected == '{');
        assert_outcome(settings, error, cases[i].expected);
    }
}

static void a_child_stays_within_its_parent(void **state)
{
    static const struct {
        const char *parent, *child, *expected;
        bool by_default, unrestrained;
    } cases[] = {
        {"{'permissions':'read-only'}", "{}", "{'permissions':'read-only'}"},
        {"{'permissions':'read-only'}", "{'permissions':'ask'}", "since its parent has read-only"},
        {"{'permissions':'ask'}", "{'permissions':'bypass'}", "{'permissions':'ask'}", .by_default = true},
        {"{'permissions':'edit'}", "{'permissions':'read-only'}", "{'permissions':'read-only'}"},
        {"{'permissions':'edit'}", "{'trust':true}", "trust that its parent lacks"},
        {"{'permissions':'bypass'}", "{}", "{}"},
        {"{}", "{}", "{}"},
        {"{}", "{'permissions':'bypass'}", "unless its parent has them"},
        {"{}", "{'permissions':'bypass'}", "{'permissions':'bypass'}", .unrestrained = true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_object) parent = json_load(cases[i].parent);
        g_autoptr(json_object) child = json_load(cases[i].child);
        g_autoptr(GError) error = NULL;
        unsigned abilities = cases[i].unrestrained ? CAN_BYPASS : CAN_PERMISSIONS;
        assert_int_equal(guard_child(child, !cases[i].by_default, parent, abilities, &error),
                         *cases[i].expected == '{');
        assert_outcome(child, error, cases[i].expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_project_role_only_narrows),
        cmocka_unit_test(a_child_stays_within_its_parent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
