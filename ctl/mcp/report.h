/* How agents, jobs and their text read in a tool's reply. No I/O. */
#pragma once

#include "ctl/mcp/tool.h"

/* One line on an agent's status or outcome, or on a job. */
void report_line(GString *out, json_object *subject);
/* A page of what a blocked agent asks, and who can answer; or, on a first page, why it failed. */
void report_trouble(GString *out, const struct policy *policy, json_object *outcome, int64_t from,
                    size_t size);
/* Someone else's text, which may be NULL, as whole lines. */
void report_text(GString *out, const char *text);
/* An outcome's page of the answer, and how to read on. */
void report_answer(GString *out, json_object *outcome);
/* The page of `text` that starts at byte `from`. Returns where the next starts, or 0 after the last. */
int64_t report_page(GString *out, const char *text, int64_t from, size_t size);
