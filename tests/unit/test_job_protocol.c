/* Job ids, and replies that no healthy host would send. */
#include "daemon/job/id.h"
#include "daemon/job/protocol.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static const char status_reply[] =
    "Welcome!\n"
    "job mf3k2x1a-9c41d07e finished 42 7 1700000000 {\"cut\":true,\"command\":\"a…\"}\n"
    "\0a\nb\0"
    "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\njob x lost\0\n\0size 5000000000\n";
static const char read_reply[] =
    "job a running 42 - - {}\n\0\0..abc and what came later\0range 4101 4098 4096\n";

static void ids_sort_by_age_and_tell_their_kind(void **state)
{
    g_autofree char *earlier = job_id_new(1699999999999, false, false),
                    *later = job_id_new(1700000000000, false, true);
    g_autofree char *root = job_id_new(1700000000000, true, false);
    assert_true(strcmp(earlier, later) < 0);
    assert_true(job_id_is_sudo(root) && !job_id_is_sudo(later));
    assert_true(job_id_is_exec(later) && !job_id_is_exec(root));
    assert_int_equal(job_id_time(root), 1700000000000);
    assert_int_equal(job_id_time("other"), 0);
}

static void a_reference_splits_at_its_last_colon(void **state)
{
    g_autofree char *host = NULL, *id = NULL;
    assert_true(job_ref_split("me@fe80::1:root-a", &host, &id, NULL));
    assert_string_equal(host, "me@fe80::1");
    assert_string_equal(id, "root-a");
}

static void output_is_never_taken_for_a_record(void **state)
{
    g_auto(host_answer_t) answer;
    host_answer_parse("h", status_reply, sizeof status_reply - 1, &answer);
    assert_int_equal(json_object_object_length(answer.jobs), 1);
    assert_int_equal(json_int(answer.job, "output_size"), 5000000000);
    assert_int_equal(json_int(answer.job, "ended_at"), 1700000000000);
    assert_string_equal(json_str(answer.job, "command"), "a\nb");
    assert_string_equal(json_str(answer.job, "output_tail"),
                        "1\n2\n3\n4\n5\n6\n7\n8\n9\njob x lost\xef\xbf\xbd\n");
}

static void a_read_is_cut_to_the_size_that_was_reported(void **state)
{
    g_auto(host_answer_t) answer;
    host_answer_parse("h", read_reply, sizeof read_reply - 1, &answer);
    assert_int_equal(answer.start, 4098);
    assert_int_equal(answer.length, 3);
    assert_memory_equal(answer.bytes, "abc", 3);
}

static void a_damaged_reply_yields_only_valid_jobs(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        size_t whole = round % 2 ? sizeof status_reply : sizeof read_reply;
        size_t length = whole - (size_t)g_rand_int_range(random, 1, round % 3 ? 2 : (int)whole);
        g_autofree char *reply = g_memdup2(round % 2 ? status_reply : read_reply, length);
        for (int i = 0; i < 3; i++)
            reply[g_rand_int_range(random, 0, (int)length)] =
                "\0\n 9-/\xff\""[g_rand_int_range(random, 0, 8)];
        g_auto(host_answer_t) answer;
        host_answer_parse("h", reply, length, &answer);
        assert_true(answer.bytes >= reply && answer.bytes + answer.length <= reply + length);
        assert_true(g_utf8_validate(json_text(answer.jobs), -1, NULL));
        assert_true(!answer.job || job_id_check(json_str(answer.job, "id"), NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_sort_by_age_and_tell_their_kind),
        cmocka_unit_test(a_reference_splits_at_its_last_colon),
        cmocka_unit_test(output_is_never_taken_for_a_record),
        cmocka_unit_test(a_read_is_cut_to_the_size_that_was_reported),
        cmocka_unit_test(a_damaged_reply_yields_only_valid_jobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
