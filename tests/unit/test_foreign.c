#include "common/file.h"
#include "daemon/config/foreign.h"
#include "tests/unit/config_checks.h"

#include <unistd.h>

static json_object *load(const char *template, const char *text, GError **error)
{
    g_autofree char *path = NULL;
    auto_fd int fd = g_file_open_tmp(template, &path, NULL);
    assert_true(fd_write(fd, text, strlen(text)));
    json_object *settings = foreign_load(path, error);
    unlink(path);
    return settings;
}

static void assert_reads(const char *template, const char *text, const char *written)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) settings = load(template, text, &error);
    assert_accepted(error);
    assert_string_equal(json_text(settings), written);
}

static void assert_bad(const char *template, const char *text, const char *message)
{
    g_autoptr(GError) error = NULL;
    assert_null(load(template, text, &error));
    assert_refused(error, message);
}

static void yaml_scalars_keep_their_meaning(void **state)
{
    assert_reads("XXXXXX.yaml",
                 "a: off\nb: 'off'\nc: -1.10\nd: x, y\ne:\nf: [1, http://h:1]\ng: |\n  two\n  lines\n",
                 "{\"a\":off,\"b\":\"off\",\"c\":-1.10,\"d\":\"x, y\",\"e\":null,\"f\":[1,\"http://h:1\"],"
                 "\"g\":\"two\\nlines\\n\"}");
    assert_reads("XXXXXX.yaml", "a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}",
                 "{\"a\":{\"x\":1,\"y\":2},\"b\":{\"y\":3,\"x\":1}}");
}

static void files_read_as_people_save_them(void **state)
{
    assert_reads("XXXXXX.json", "\ufeff// Why.\r\n{\"a\": 1.10, /* so */ \"b\": [2,],}\r\n",
                 "{\"a\":1.10,\"b\":[2]}");
    assert_reads("XXXXXX.json", "{}\n// The end.", "{}");
    assert_reads("XXXXXX.json", "\n", "{}");
    assert_reads("XXXXXX.yaml", "\ufeff# Nothing.\r\n", "{}");
}

static void broken_files_are_refused(void **state)
{
    assert_bad("XXXXXX.json", "{\n\"a\" 1}", ".json:2: broken JSON");
    assert_bad("XXXXXX.json", "{} {}", "expected one object");
    assert_bad("XXXXXX.json", "[]", "expected one object");
    assert_bad("XXXXXX.yaml", "- a", "key: value");
    assert_bad("XXXXXX.yaml", "a: &a [*a, *a]", "aliases expand");
}

static void the_overlay_wins_and_arrays_are_taken_whole(void **state)
{
    g_autoptr(json_object) base = json_load("{\"a\":{\"x\":1,\"y\":[1,2]},\"b\":1,\"c\":{\"x\":1},\"d\":1}");
    g_autoptr(json_object) overlay = json_load("{\"a\":{\"y\":[3],\"z\":2},\"b\":{\"x\":2},\"c\":2}");
    foreign_merge(base, overlay);
    assert_json(base, "{'a':{'x':1,'y':[3],'z':2},'b':{'x':2},'c':2,'d':1}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(yaml_scalars_keep_their_meaning),
        cmocka_unit_test(files_read_as_people_save_them),
        cmocka_unit_test(broken_files_are_refused),
        cmocka_unit_test(the_overlay_wins_and_arrays_are_taken_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
