#include "daemon/config/document.h"
#include "tests/unit/config_checks.h"

static const struct field inner[] = {{"command", FIELD_STRINGS, .flags = FIELD_ARGV}, {0}};
static const struct field fields[] = {
    {"max_agents", FIELD_INT},
    {"linger", FIELD_DURATION},
    {"model", FIELD_STRING},
    {"mode", FIELD_STRING, .choices = CHOICES("off", "read-only")},
    {"worktree", FIELD_BOOL},
    {"tools", FIELD_STRINGS, .flags = FIELD_COMMAS},
    {"env", FIELD_ENV},
    {"harnesses", FIELD_MAP, .members = inner},
    {0},
};

static json_object *parse(const char *text, GError **error)
{
    return document_parse(&(struct document){"/c.yaml"}, text, fields, error);
}

static void assert_bad(const char *text, const char *message)
{
    g_autoptr(GError) error = NULL;
    assert_null(parse(text, &error));
    assert_refused(error, message);
    assert_int_equal(error->code, ERR_CONFIG);
}

static void the_table_gives_values_their_types(void **state)
{
    static const char *const cases[][2] = {
        {"", "{}"},
        {"---\n# nothing\n...\n", "{}"},
        {"model:\nharnesses:\ntools: ~\n", "{}"},
        {"max_agents: '3'\nlinger: 1h30m\n---\n", "{'max_agents':3,'linger':5400000}"},
        {"model: 4.10\nmode: off\nworktree: off", "{'model':'4.10','mode':'off','worktree':false}"},
        {"Max-Agents: 0\nMODE: Read_Only\nworktree: Yes",
         "{'max_agents':0,'mode':'read-only','worktree':true}"},
        {"tools: Read, Agent(a, b) ,Grep,", "{'tools':['Read','Agent(a, b)','Grep']}"},
        {"tools: []", "{'tools':[]}"},
        {"env: {A: 1, b: 'x=y', C: }", "{'env':['A=1','b=x=y','C=']}"},
        {"env: A=1,2", "{'env':['A=1,2']}"},
        {"harnesses:\n  A: &a {command: x 'y z'}\n  b: *a",
         "{'harnesses':{'A':{'command':['x','y z']},'b':{'command':['x','y z']}}}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(json_object) value = parse(cases[i][0], &error);
        assert_accepted(error);
        assert_json(value, cases[i][1]);
    }
}

static void errors_name_the_line_and_the_cause(void **state)
{
    static const char *const cases[][2] = {
        {"\n\n\nmax_agents: 3x", "/c.yaml:4: max_agents: \"3x\" is not a whole number"},
        {"max_agents: -1", "is not a whole number"},
        {"max_agents: 99999999999999999999", "is not a whole number"},
        {"linger: 10", ":1: linger: "},
        {"model: a\nmax_agent: 3", ":2: unknown key \"max_agent\"; did you mean \"max_agents\"?"},
        {"harnesses:\n  x:\n    comand: y",
         ":3: harnesses: x: unknown key \"comand\"; did you mean \"command\"?"},
        {"max_agents: 1\nmaxAgents: 2", ":2: \"maxAgents\" is set twice"},
        {"harnesses:\n  x: {}\n  x: {}", ":3: harnesses: \"x\" is set twice"},
        {"mode: on", "\"on\" is not one of off, read-only"},
        {"model: [a]", "model: expected one value, not a list"},
        {"tools: [a, {id}]", "in quotes"},
        {"tools: {write: false}", "tools: expected a list"},
        {"env: [A]", "is not NAME=value"},
        {"model: \"a\\0b\"", "cannot hold a NUL"},
        {"- a", ":1: expected lines of \"key: value\""},
        {"model: a\n\ttools: b", ":2: broken YAML: indent with spaces"},
        {"model:\u00a0a\nmode: off", ":1: broken YAML: the space after the colon is a no-break space"},
        {"tools: [a\nmodel: b\n", "from line 1"},
        {"\nmodel: \033", ":2: broken YAML"},
        {"model: a\n---\nmode: off", ":2: a second YAML document"},
        {"harnesses: &h {x: *h}", "unknown key \"x\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_bad(cases[i][0], cases[i][1]);
}

static void assert_flood_refused(const char *start, const char *numbered, int count, const char *message)
{
    g_autoptr(GString) text = g_string_new(start);
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, numbered, i);
    assert_bad(text->str, message);
}

static void floods_are_refused(void **state)
{
    assert_flood_refused("tools: ", "[%d,", 100000, "limit of 32 levels");
    assert_flood_refused("tools:\n", "- &a%d x\n", 50000, "limit of 256 anchors");
    assert_flood_refused("tools: [", "%d,", 100000, "limit of 100000 YAML tokens");
    g_autofree char *word = g_strnfill(100000, 'x');
    g_autofree char *start = g_strdup_printf("harnesses:\n  a: &a {command: [&w %s, *w, *w]}\n", word);
    assert_flood_refused(start, "  h%d: *a\n", 5000, "aliases expand past the limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_gives_values_their_types),
        cmocka_unit_test(errors_name_the_line_and_the_cause),
        cmocka_unit_test(floods_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
