#include "daemon/harness/report.h"

#include "daemon/harness/reading.h"

static const char *const events[] = {
    [REPORT_READY] = "ready",       [REPORT_SESSION] = "session",     [REPORT_WATCH] = "watch",
    [REPORT_ACCEPTED] = "accepted", [REPORT_ENTRY] = "entry",         [REPORT_TURN] = "turn",
    [REPORT_TOOL] = "tool",         [REPORT_TOOL_DONE] = "tool_done", [REPORT_USAGE] = "usage",
    [REPORT_BLOCKED] = "blocked",   [REPORT_DIALOG] = "dialog",       [REPORT_UNBLOCKED] = "unblocked",
    [REPORT_HOLD] = "hold",         [REPORT_DONE] = "done",           [REPORT_FAILED] = "failed",
    [REPORT_STOPPED] = "stopped",
};

bool report_from_record(json_object *record, struct report *report)
{
    for (size_t kind = 0; kind < G_N_ELEMENTS(events); kind++) {
        if (!json_is(record, "event", events[kind]))
            continue;
        *report = (struct report){
            .kind = (enum report_kind)kind,
            .name = json_str(record, "name"),
            .text = json_str(record, "text"),
            .id = json_str(record, "id"),
            .path = json_str(record, "path"),
            .tokens = json_int(record, "tokens"),
            .window = json_int(record, "window"),
            .last = json_flag(record, "last"),
            .hidden = json_flag(record, "hidden"),
            .detail = json_get(record, "detail"),
        };
        if (kind == REPORT_FAILED && json_get(record, "status"))
            report->name = model_failure_reason(json_int(record, "status"), report->text);
        return true;
    }
    return false;
}
