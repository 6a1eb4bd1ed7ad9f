/* An MCP tool is one constant descriptor. What it writes is text for a model to read. */
#pragma once

#include "common/schema.h"
#include "ctl/client/client.h"

enum {
    TOOL_PAGE = 16000 /* bytes of an agent's or a job's text in one reply */
};

/* What the person who registered the server has chosen. */
struct policy {
    const char *const *allowed; /* the values of --allow */
    int64_t patience;           /* the longest wait */
};

struct tool_call {
    const struct policy *policy;
    struct client client;
    int64_t until;       /* when a wait gives up, on client_clock() */
    json_object *params; /* the arguments that are the method's own */
    json_object *extras; /* the others, checked */
    GString *out;
};

struct tool {
    const char *name;
    const char *description;
    /* The method, and those of its parameters that the tool offers. Their schemas come from rpc.discover. */
    const char *method;
    const char *const *params;
    const struct field *extras;
    bool only_reads;
    bool (*run)(struct tool_call *call, GError **error);
};

extern const struct tool spawn_tool, send_tool, run_tool;
extern const struct tool wait_tool, read_tool, list_tool;
extern const struct tool answer_tool, stop_tool, merge_tool;
