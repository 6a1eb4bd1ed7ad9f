#include "daemon/harness/models.h"
#include "tests/unit/config_checks.h"

static void the_most_specific_name_gives_the_window(void **state)
{
    assert_int_equal(model_window("claude-opus-4-5-20251101"), 200000);
    assert_int_equal(model_window("claude-sonnet-4-5[1m]"), 1000000);
    assert_int_equal(model_window("anthropic/claude-opus-4-6"), 1000000);
    assert_int_equal(model_window("claude-opus-5-6"), 1000000);
    assert_int_equal(model_window("my-local-model"), 0);
    assert_int_equal(model_window(NULL), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_most_specific_name_gives_the_window)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
