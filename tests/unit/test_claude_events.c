/* Orders of hooks, session lines and statuses that a real program produces only by chance. */
#include "common/file.h"
#include "daemon/harness/claude/phases.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>
#include <glib/gstdio.h>

static struct session session;
static GString *told;
static char *status_path;
static int clock_ms;

static void record_report(struct session *from, const struct report *report)
{
    static const char *const names[REPORT_STOPPED + 1] = {
        [REPORT_ACCEPTED] = "accepted", [REPORT_ENTRY] = "entry",         [REPORT_TURN] = "turn",
        [REPORT_BLOCKED] = "blocked",   [REPORT_UNBLOCKED] = "unblocked", [REPORT_HOLD] = "hold",
        [REPORT_DONE] = "done",         [REPORT_FAILED] = "failed",       [REPORT_STOPPED] = "stopped",
    };
    if (names[report->kind])
        g_string_append_printf(told, "%s(%s) ", names[report->kind], report->text ?: "");
    if (report->kind == REPORT_ACCEPTED)
        from->working = true;
    else if (report->kind >= REPORT_DONE)
        from->working = false;
}

#define assert_told(expected) \
    do { \
        assert_string_equal(g_strchomp(told->str), expected); \
        g_string_truncate(told, 0); \
    } while (0)

/* JSON is written with single quotes here. */
static json_object *parse(const char *members)
{
    g_autofree char *text = g_strdelimit(g_strconcat("{", members, "}", NULL), "'", '"');
    json_object *value = json_load(text);
    assert_non_null(value);
    return value;
}

static void hook(const char *event, const char *members)
{
    g_autoptr(json_object) record = json_object_new_object();
    g_autofree char *request = g_strdup_printf("%d", ++clock_ms);
    json_set(record, "payload", parse(members));
    json_set_str(json_get(record, "payload"), "hook_event_name", event);
    json_set_int(record, "time", clock_ms);
    json_set_str(record, "request", request);
    claude_on_hook(&session, record);
}

static void line_at(int time, const char *members)
{
    g_autoptr(json_object) value = parse(members);
    g_autofree char *stamp = g_strdup_printf("1970-01-01T00:00:00.%03d1Z", time);
    json_set_str(value, "timestamp", stamp);
    claude_on_line(&session, value);
}

static void line(const char *members)
{
    line_at(++clock_ms, members);
}

static void status(const char *value)
{
    g_autofree char *text = g_strdup_printf("{\"status\":\"%s\",\"statusUpdatedAt\":%d}", value, ++clock_ms);
    assert_true(file_write(status_path, text, -1, NULL));
    claude_probe(&session);
}

static void let_settle(void)
{
    json_set_int(session.memo, "seen_at", 0);
    claude_probe(&session);
}

#define SAID(id, text) \
    "'type':'assistant','message':{'id':'" id \
    "','stop_reason':'end_turn','content':[{'type':'text','text':'" text "'}]}"
#define TURN_END "'type':'system','subtype':'turn_duration'"

static int begin(void **state)
{
    session = (struct session){.dir = g_dir_make_tmp(NULL, NULL), .memo = parse(""), .report = record_report};
    status_path = g_build_filename(session.dir, "status", NULL);
    json_set_str(session.memo, "status", status_path);
    told = g_string_new(NULL);
    clock_ms = 0;
    hook("UserPromptSubmit", "'prompt':'go','prompt_id':'p'");
    g_string_truncate(told, 0);
    return 0;
}

static int end(void **state)
{
    g_autoptr(GDir) dir = g_dir_open(session.dir, 0, NULL);
    for (const char *name; (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(session.dir, name, NULL);
        g_remove(path);
    }
    g_rmdir(session.dir);
    g_free((char *)session.dir);
    g_free(status_path);
    g_string_free(told, true);
    json_object_put(session.memo);
    return 0;
}

static void test_late_lines_count_once_and_end_no_later_prompt(void **state)
{
    int answered = ++clock_ms;
    hook("Stop", "'last_assistant_message':'one'");
    int ended = ++clock_ms;
    status("idle");
    assert_told("turn() entry(one) done(one)");

    hook("UserPromptSubmit", "'prompt':'more'");
    hook("Stop", "'last_assistant_message':'two'");
    line_at(answered, SAID("a", "one"));
    line_at(ended, TURN_END);
    assert_told("accepted(more) entry(more)");
}

static void test_idle_from_before_the_prompt_ends_nothing(void **state)
{
    clock_ms = -1;
    status("idle");
    clock_ms = 10;
    hook("Stop", "'last_assistant_message':'one'");
    claude_probe(&session);
    let_settle();
    assert_told("");
}

static void test_idle_waits_for_a_hook_that_is_on_its_way(void **state)
{
    status("idle");
    assert_told("");
    hook("StopFailure", "'error':'rate_limit','last_assistant_message':'Slow down'");
    let_settle();
    assert_told("entry(Slow down) failed(Slow down)");
}

static void test_overruled_stop_then_escape_is_not_done(void **state)
{
    line(SAID("a", "one"));
    hook("Stop", "'last_assistant_message':'one'");
    line("'type':'user','message':{'content':'Stop hook feedback: no'}");
    status("idle");
    let_settle();
    assert_told("entry(one) turn() stopped()");
}

static void test_task_that_ended_during_the_last_response(void **state)
{
    line("'type':'queue-operation','operation':'enqueue','content':'<task-notification>'");
    hook("Stop", "'last_assistant_message':'one','background_tasks':[]");
    status("idle");
    hook("UserPromptSubmit", "'prompt':'<task-notification>'");
    hook("Stop", "'last_assistant_message':'two'");
    line(TURN_END);
    assert_told("turn() entry(one) hold(one) accepted() turn() entry(two) done(two)");
}

static void test_prompt_typed_meanwhile_keeps_its_own_answer(void **state)
{
    hook("UserPromptSubmit", "'prompt':'mine'");
    hook("Stop", "'last_assistant_message':'one'");
    hook("Stop", "'last_assistant_message':'two'");
    status("idle");
    assert_told("turn() entry(one) done(one) accepted(mine) entry(mine) turn() entry(two) done(two)");
}

static void test_requests_last_until_answered_or_off_the_screen(void **state)
{
    hook("PermissionRequest", "'tool_name':'Bash','tool_input':{'command':'a'}");
    hook("PermissionRequest", "'tool_name':'Bash','tool_input':{'command':'b'},'agent_id':'x'");
    hook("PostToolUse", "'tool_name':'Read','tool_input':{'file_path':'c'}");
    status("waiting");
    assert_told("blocked(Bash: a) blocked(Bash: b)");

    g_autoptr(json_object) request = parse("'id':'2'");
    struct answer answer = {.request = request, .verdict = ANSWER_ALLOW};
    assert_true(claude_answer(&session, &answer, NULL));
    assert_non_null(strstr(answer.reply, "\"behavior\":\"allow\""));
    g_free(answer.reply);
    claude_probe(&session);
    status("busy");
    assert_told("unblocked()");
}

static void test_prompt_is_lost_until_it_is_saved(void **state)
{
    line("'type':'user','promptSource':'typed','promptId':'earlier'");
    assert_true(claude_lost_prompt(&session));
    line_at(0, "'type':'user','promptSource':'typed','promptId':'p'");
    assert_false(claude_lost_prompt(&session));
}

static void test_prompt_that_was_acted_on_is_not_sent_again(void **state)
{
    hook("PreToolUse", "'tool_name':'Bash'");
    assert_false(claude_lost_prompt(&session));
}

static void test_headless_error_needs_no_hook(void **state)
{
    G_GNUC_UNUSED g_autoptr(json_object) spec = session.spec = parse("'backend':'spawn'");
    line("'type':'assistant','isApiErrorMessage':true,'error':'authentication_failed',"
         "'message':{'model':'<synthetic>','content':'revoked'}");
    assert_told("");
    claude_on_exit(&session);
    claude_on_exit(&session);
    assert_told("entry(revoked) failed(revoked)");
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)
    const struct CMUnitTest tests[] = {
        TEST(test_late_lines_count_once_and_end_no_later_prompt),
        TEST(test_headless_error_needs_no_hook),
        TEST(test_idle_from_before_the_prompt_ends_nothing),
        TEST(test_idle_waits_for_a_hook_that_is_on_its_way),
        TEST(test_overruled_stop_then_escape_is_not_done),
        TEST(test_task_that_ended_during_the_last_response),
        TEST(test_prompt_typed_meanwhile_keeps_its_own_answer),
        TEST(test_requests_last_until_answered_or_off_the_screen),
        TEST(test_prompt_is_lost_until_it_is_saved),
        TEST(test_prompt_that_was_acted_on_is_not_sent_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
