#include "ctl/mcp/report.h"

#include "common/text.h"
#include "ctl/mcp/guard.h"
#include "ctl/render/format.h"

#include <inttypes.h>
#include <string.h>

enum {
    DETAIL_LENGTH = 120,
    TROUBLE_SIZE = 2000
};

static void append_detail(GString *out, const char *label, const char *text)
{
    g_autofree char *summary = text ? text_summary(text, DETAIL_LENGTH) : NULL;
    if (summary)
        g_string_append_printf(out, "; %s %s", label, summary);
}

void report_line(GString *out, json_object *subject)
{
    const char *job = json_str(subject, "ref"), *name = json_str(subject, "name");
    g_string_append_printf(out, "%s %s", job ? "Job" : "Agent",
                           job ? job : format_id(json_str(subject, "id")).text);
    if (name)
        g_string_append_printf(out, " (%s)", name);
    g_string_append_printf(out, ": %s", json_str(subject, "state"));
    if (json_str(subject, "reason"))
        g_string_append_printf(out, " (%s)", json_str(subject, "reason"));
    if (json_get(subject, "exit_code"))
        g_string_append_printf(out, " with exit code %" PRId64, json_int(subject, "exit_code"));
    append_detail(out, "role", json_str(subject, "role"));
    append_detail(out, "group", json_str(subject, "group"));
    append_detail(out, "running", json_str(subject, "tool"));
    append_detail(out, "unmerged", json_str(subject, "changes"));
    append_detail(out, "command", json_str(subject, "command"));
    g_string_append_c(out, '\n');
}

void report_trouble(GString *out, const struct policy *policy, json_object *outcome, int64_t from,
                    size_t size)
{
    json_object *request = json_get(outcome, "request");
    if (!request) {
        if (!from && report_page(out, json_str(outcome, "message"), 0, MIN(size, TROUBLE_SIZE)))
            g_string_append(out, "[Cut short.]\n");
        return;
    }
    int64_t next = report_page(out, json_str(request, "text"), from, size);
    if (next)
        g_string_append_printf(out, "[More: read with from=%" PRId64 ".]\n", next);
    struct word id = format_id(json_str(outcome, "id"));
    bool answerable = guard_answer(policy, request, "deny", NULL);
    if (answerable)
        g_string_append_printf(out, "[The answer tool takes request=\"%s\".]\n", json_str(request, "id"));
    if (!guard_answer(policy, request, "allow", NULL))
        g_string_append_printf(
            out, "[%s Ask the user to run: subagentctl attach %s]\n",
            answerable ? "You can deny this, but not allow it." : "You cannot answer this.", id.text);
}

void report_text(GString *out, const char *text)
{
    if (text && *text)
        g_string_append_printf(out, "%s%s", text, g_str_has_suffix(text, "\n") ? "" : "\n");
}

void report_answer(GString *out, json_object *outcome)
{
    report_text(out, json_str(outcome, "text"));
    if (json_flag(outcome, "more"))
        g_string_append_printf(out, "[More: read with prompt=%" PRId64 " from=%" PRId64 ".]\n",
                               json_int(outcome, "prompt"), json_int(outcome, "cursor"));
}

int64_t report_page(GString *out, const char *text, int64_t from, size_t size)
{
    if (!text)
        return 0;
    size_t length = strlen(text), start = MIN((size_t)from, length), end = MIN(start + size, length);
    const char *newline = end < length ? memrchr(text + start, '\n', end - start) : NULL;
    if (newline)
        end = (size_t)(newline - text) + 1;
    while (end > start && (text[end] & 0xc0) == 0x80)
        end--;
    g_autofree char *page = g_strndup(text + start, end - start);
    report_text(out, page);
    return end < length ? (int64_t)end : 0;
}
