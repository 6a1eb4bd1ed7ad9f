#include "daemon/harness/codex/codex.h"
#include "tests/unit/config_checks.h"

#define PLACEHOLDER "\033[1m›\033[0m\033[39m \033[2mAsk Codex to do anything\033[0m\n"
#define FOOTER "────\n  GPT default · ~/work\n  esc to interrupt\n"

static enum screen_kind read_screen(const char *styled, const char *title, int x, int y)
{
    g_autoptr(GRegex) sgr = g_regex_new("\\e\\[[0-9;]*m", 0, 0, NULL);
    g_autofree char *text = g_regex_replace_literal(sgr, styled, -1, 0, "", 0, NULL);
    return codex_read_screen(&(struct screen){text, styled, title, x, y});
}

static void only_an_empty_box_of_a_ready_codex_takes_input(void **state)
{
    assert_int_equal(read_screen("────\n" PLACEHOLDER FOOTER, "Ready", 2, 1), SCREEN_INPUT);
    assert_int_equal(read_screen("────\n" PLACEHOLDER FOOTER, "host", 2, 1), SCREEN_UNKNOWN);
    assert_int_equal(read_screen("────\n" PLACEHOLDER FOOTER, "Working", 2, 1), SCREEN_BUSY);
    assert_int_equal(read_screen("", "host", 0, 0), SCREEN_UNKNOWN);
    assert_int_equal(read_screen("short", "Ready", 9, 9), SCREEN_UNKNOWN);
}

static void a_draft_may_look_like_anything(void **state)
{
    assert_int_equal(read_screen("\033[1m›\033[0m Ask Codex to do anything\n" FOOTER, "Ready", 26, 0),
                     SCREEN_DRAFT);
    assert_int_equal(read_screen("\033[1m›\033[0m 1. Yes\n\n  Press enter\n" FOOTER, "Ready", 13, 2),
                     SCREEN_DRAFT);
    assert_int_equal(read_screen("\033[1m!\033[0m ls\n" FOOTER, "Ready", 4, 0), SCREEN_DRAFT);
}

static void dialogs_are_told_from_the_box(void **state)
{
    assert_int_equal(
        read_screen("\033[1;7m› 1. Yes, proceed (y)\n\033[0m  2. No\n\n  Press enter to confirm\n", "Ready",
                    160, 3),
        SCREEN_DIALOG);
    assert_int_equal(
        read_screen("  Welcome\n> 1. Sign in with ChatGPT\n  Press enter to continue\n", "host", 1, 3),
        SCREEN_LOGIN);
}

static void assert_pasted(const char *text, const char *expected)
{
    g_autoptr(GArray) strokes = strokes_new();
    codex_compose(NULL, text, strokes);
    g_autoptr(GString) pasted = g_string_new(NULL);
    for (guint i = 0; i < strokes->len; i++)
        g_string_append(pasted, g_array_index(strokes, struct stroke, i).text);
    assert_string_equal(pasted->str, expected);
}

static void a_prompt_is_padded_only_where_it_would_be_a_command(void **state)
{
    assert_pasted("plain @a text!", "plain @a text!");
    assert_pasted("!rm a", " !rm a");
    assert_pasted("\n/review it", " \n/review it");
    assert_pasted("use $skill", "use $skill ");
}

static GString *heard;

static void hear(struct session *session, const struct report *report)
{
    static const char *const kinds[] = {
        [REPORT_ACCEPTED] = "accepted", [REPORT_TURN] = "turn", [REPORT_ENTRY] = "entry",
        [REPORT_SESSION] = "session",   [REPORT_DONE] = "done", [REPORT_FAILED] = "failed",
        [REPORT_STOPPED] = "stopped"};
    if (kinds[report->kind])
        g_string_append_printf(heard, "%s%s%s%s;", kinds[report->kind], report->name ? " " : "",
                               report->name ? report->name : "", report->last ? " last" : "");
}

/* `records` mixes hook records and session lines, with ' for ". */
static void assert_reports(const char *records, const char *expected)
{
    g_autofree char *text = g_strdelimit(g_strdup_printf("[%s]", records), "'", '"');
    g_autoptr(json_object) all = json_load(text), memo = json_object_new_object();
    g_autoptr(GString) log = heard = g_string_new(NULL);
    struct session session = {.memo = memo, .report = hear};
    JSON_EACH (record, all)
        (json_get(json_get(record, "payload"), "hook_event_name") ? codex_on_hook : codex_on_line)(&session,
                                                                                                   record);
    assert_string_equal(log->str, expected);
}

#define STARTED \
    "{'payload':{'type':'task_started','turn_id':'t','turn_attribution':{'turn_trigger':'user'}}},"
#define SUBMITTED "{'payload':{'hook_event_name':'UserPromptSubmit','turn_id':'t','transcript_path':'f'}},"
#define RESPONDED "{'type':'token_usage_record','payload':{'turn_id':'t'}},"
#define COMPLETE(members) "{'payload':{'type':'task_complete','turn_id':'t'" members "}}"
#define FAILED(info) STARTED COMPLETE(",'error':{'message':'no','codex_error_info':" info "}")

static void a_turn_begins_and_ends_once(void **state)
{
    assert_reports(STARTED SUBMITTED "{'payload':{'type':'function_call'}}," RESPONDED RESPONDED COMPLETE(
                       "") "," SUBMITTED COMPLETE(""),
                   "session;accepted;turn;turn last;done;session;");
    assert_reports(SUBMITTED "{'payload':{'type':'turn_aborted','turn_id':'t'}}",
                   "session;accepted;stopped;");
}

static void what_is_not_our_prompt_is_not_numbered(void **state)
{
    assert_reports("{'payload':{'type':'task_started','turn_id':'t'}}," RESPONDED COMPLETE(""), "");
    assert_reports("{'payload':{'hook_event_name':'UserPromptSubmit','turn_id':'t','agent_id':'child','"
                   "transcript_path':'f'}}",
                   "");
    assert_reports("{'time':9000,'payload':{'hook_event_name':'SessionStart','session_id':'old','source':'"
                   "resume','transcript_path':'f'}},"
                   "{'timestamp':'1970-01-01T00:00:08.999Z','payload':{'type':'task_started','turn_id':'t',"
                   "'turn_attribution':{'turn_trigger':'user'}}}," COMPLETE(""),
                   "session;");
    assert_reports("{'payload':{'hook_event_name':'UserPromptSubmit','turn_id':'t','transcript_path':null}}",
                   "");
    assert_reports("{},{'payload':[]},{'payload':{'type':'task_complete'}},{'payload':{'hook_event_name':1}}",
                   "");
}

static void errors_have_reasons(void **state)
{
    assert_reports(FAILED("{'http_connection_failed':{'http_status_code':401}}"),
                   "accepted;entry error;failed auth;");
    assert_reports(FAILED("'usage_limit_exceeded'"), "accepted;entry error;failed quota;");
    assert_reports(FAILED("{'response_too_many_failed_attempts':{'http_status_code':429}}"),
                   "accepted;entry error;failed quota;");
    assert_reports(FAILED("'context_window_exceeded'"), "accepted;entry error;failed model_error;");
}

static void waiting_for_startup_is_no_dialog(void **state)
{
    const char *text = "› Go on.\n────\n  Waiting for startup  · esc cancel\n";
    struct screen screen = {.text = text, .styled = text, .title = "Ready"};
    assert_int_equal(codex_read_screen(&screen), SCREEN_BUSY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waiting_for_startup_is_no_dialog),
        cmocka_unit_test(only_an_empty_box_of_a_ready_codex_takes_input),
        cmocka_unit_test(a_draft_may_look_like_anything),
        cmocka_unit_test(dialogs_are_told_from_the_box),
        cmocka_unit_test(a_prompt_is_padded_only_where_it_would_be_a_command),
        cmocka_unit_test(a_turn_begins_and_ends_once),
        cmocka_unit_test(what_is_not_our_prompt_is_not_numbered),
        cmocka_unit_test(errors_have_reasons),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
