#include "daemon/hook/readonly.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void test_commands_that_read(void **state)
{
    static const char *const lines[] = {
        "git diff main...HEAD -- 'a b.c' | head -50",
        "git --no-pager log --oneline HEAD~3.. 2>&1",
        "cd src && grep -rn \"a\\|b > c\" ./*.c 2>/dev/null || echo none; ls\n",
        "find . -name '*.c' | wc -l",
        "rg '$(x) `y`' données",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        if (!command_only_reads(lines[i], NULL))
            fail_msg("refused: %s", lines[i]);
}

static void test_commands_that_might_write(void **state)
{
    static const char *const lines[] = {
        "touch x",
        "./cat x",
        "X=1 ls",
        "ls; rm x",
        "ls\nrm x",
        "ls | tee x",
        "ls & rm x",
        "ls &>x",
        "echo a >x",
        "echo a 2>/dev/null.x",
        "ls 2>&1x",
        "cat <(rm x)",
        "echo $(rm x)",
        "echo \"`rm x`\"",
        "echo \"$X\"",
        "echo \"a\\\" '\"; rm x; echo '",
        "echo 'open",
        "ls \\\nx",
        "(rm x)",
        "ls # '\nrm x\n'",
        "find . -delete",
        "find . -'dele'te",
        "find . -{delete,print}",
        "find *",
        "find . -del*",
        "rg --pre=rm a",
        "git commit",
        "git -c core.pager=rm log",
        "git diff --output=x",
        "git diff --out x",
        "git grep -nOrm a",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autoptr(GError) error = NULL;
        if (command_only_reads(lines[i], &error))
            fail_msg("accepted: %s", lines[i]);
        assert_int_equal(error->code, ERR_REFUSED);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_commands_that_read),
        cmocka_unit_test(test_commands_that_might_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
