#include "ctl/cli/prompt.h"
#include "ctl/cli/waiting.h"
#include "ctl/client/request.h"
#include "ctl/render/format.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    g_autoptr(json_object) params = args_params(args);
    json_set_str(params, "role", args->operands[0]);
    if (!request_add_caller(params, args_value(args, "directory"), error) ||
        !prompt_read(args, params, error))
        return 1;
    g_autoptr(json_object) started = prompt_submit(client, "agent.spawn", params, error);
    if (!started)
        return 1;
    if (args_has(args, "wait"))
        return waiting_for_started(args, client, "agent", started, error);
    if (args->json)
        out_json(started);
    else
        puts(format_id(json_str(started, "id")).text);
    return 0;
}

static const struct flag flags[] = {
    PROMPT_FLAGS,
    {"inherit-context", .summary = "Put the end of the calling agent's conversation before the prompt",
     "inherit_context"},
    {"name", VALUE_TEXT, "NAME", "A name to use as its REF; by default the prompt's first words", "name"},
    {"description", VALUE_TEXT, "TEXT", "What it is for, shown by status", "description"},
    {"group", VALUE_GROUP, "GROUP", "Put it in this group", "group"},
    {"after", VALUE_REF, "REF", "Start once that agent or job has succeeded", "after", .traits = VALUE_MANY},
    {"harness", VALUE_HARNESS, "HARNESS", "The coding program to run", "harness"},
    {"model", VALUE_TEXT, "MODEL", "The model, as the program names it", "model"},
    {"provider", VALUE_TEXT, "PROVIDER", "The model's provider", "provider"},
    {"thinking", VALUE_TEXT, "LEVEL", "How hard the model thinks", "thinking",
     .choices = CHOICES("off", "low", "medium", "high", "xhigh")},
    {"permissions", VALUE_TEXT, "MODE", "What it may do unasked", "permissions",
     .choices = CHOICES("read-only", "ask", "edit", "bypass")},
    {"on-blocked", VALUE_TEXT, "ACTION", "What to do when it needs a person", "on_blocked",
     .choices = CHOICES("wait", "deny", "fail")},
    {"trust", .summary = "Tell the program to trust the directory", "trust"},
    {"max-turns", VALUE_NUMBER, "N", "Fail a prompt after this many model responses; 0 is no limit",
     "max_turns"},
    {"timeout", VALUE_DURATION, "DURATION", "Fail a prompt after this much working time", "timeout"},
    {"restart", VALUE_TEXT, "POLICY", "When to restart its program", "restart",
     .choices = CHOICES("permanent", "transient", "temporary")},
    {"backend", VALUE_TEXT, "BACKEND", "Run it in a window or without one", "backend",
     .choices = CHOICES("tmux", "spawn")},
    {"directory", VALUE_DIRECTORY, "DIR", "Start in this directory", .letter = 'C'},
    {"env", VALUE_TEXT, "NAME=VALUE", "Set a variable for it", "env", 'e', VALUE_MANY},
    {"config-dir", VALUE_DIRECTORY, "DIR", "Give the program these settings and skills", "config_dir"},
    {"config-mode", VALUE_TEXT, "MODE", "Lay them over its usual ones, or replace those", "config_mode",
     .choices = CHOICES("layer", "replace")},
    {"worktree", .summary = "Work in a git worktree of its own", "worktree"},
    {"no-worktree", .summary = "Work in place", "worktree", .traits = VALUE_NEGATES},
    {"branch", VALUE_REVISION, "BRANCH", "Work in a worktree on this branch, and keep it", "branch"},
    {"base", VALUE_REVISION, "REV", "Start the worktree from here, not from HEAD", "base"},
    {"dirty", .summary = "Bring uncommitted changes into the worktree", "dirty"},
    {"in", VALUE_REF, "REF", "Work in that agent's tree", "in"},
    {0},
};

const struct command spawn_command = {
    .name = "spawn",
    .synopsis = "ROLE PROMPT [FLAG...]\nROLE -f FILE [FLAG...]\nROLE - [FLAG...]",
    .summary = "Start an agent, and print its id",
    .details = "The agent gets your directory and environment, and goes on by itself. A flag beats the role, "
               "which beats the configuration. With - the prompt is read from stdin.",
    .operands = OPERANDS({"ROLE", VALUE_ROLE}, {"PROMPT", VALUE_TEXT, VALUE_OPTIONAL}),
    .flags = flags,
    .examples =
        EXAMPLES({"Make a change in a worktree of its own",
                  "subagentctl spawn implementer \"Add retries to the uploader\""},
                 {"Ask, and print the answer",
                  "git diff | subagentctl spawn reviewer \"Find the bugs\" --context - --wait"},
                 {"Try it without an account", "subagentctl spawn general --harness shell 'ls' --wait"}),
    .run = run,
};
