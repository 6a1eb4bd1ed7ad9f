#include "daemon/harness/reading.h"
#include "tests/unit/config_checks.h"

static void a_failure_gets_its_reason_from_the_status_or_the_message(void **state)
{
    static const struct {
        int status;
        const char *message, *reason;
    } cases[] = {
        {401, "That key is revoked.", "auth"},
        {402, NULL, "quota"},
        {403, "You have reached your usage limit", "quota"},
        {400, "Your credit balance is too low", "quota"},
        {400, "API key not valid", "auth"},
        {200, "429 Too Many Requests", "quota"},
        {0, "[API Error: {\"error\":{\"message\":\"Key 7 of this project was revoked\",\"code\":401}}]",
         "auth"},
        {0, "RESOURCE_EXHAUSTED", "quota"},
        {0, "[API Error: 400 Invalid value in contents[429]]", "model_error"},
        {500, "401 tokens were lost", "model_error"},
        {0, "", "model_error"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(model_failure_reason(cases[i].status, cases[i].message), cases[i].reason);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_gets_its_reason_from_the_status_or_the_message)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
