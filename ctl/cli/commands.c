/* The list of commands, in the order of the help. */
#include "ctl/cli/command.h"

#include "common/text.h"

#include <string.h>

extern const struct command answer_command;
extern const struct command attach_command;
extern const struct command diff_command;
extern const struct command doctor_command;
extern const struct command events_command;
extern const struct command exec_command;
extern const struct command gc_command;
extern const struct command harnesses_command;
extern const struct command help_command;
extern const struct command interrupt_command;
extern const struct command jobs_command;
extern const struct command list_command;
extern const struct command logs_command;
extern const struct command mcp_command;
extern const struct command merge_command;
extern const struct command peek_command;
extern const struct command reload_command;
extern const struct command restore_command;
extern const struct command result_command;
extern const struct command resume_command;
extern const struct command rm_command;
extern const struct command roles_command;
extern const struct command rpc_command;
extern const struct command run_command;
extern const struct command send_command;
extern const struct command shutdown_command;
extern const struct command signal_command;
extern const struct command spawn_command;
extern const struct command status_command;
extern const struct command stop_command;
extern const struct command top_command;
extern const struct command wait_command;

#define COMMANDS(...) ((const struct command *const[]){__VA_ARGS__, NULL})

const struct command_section command_sections[] = {
    {"Give work", COMMANDS(&spawn_command, &send_command, &wait_command, &result_command)},
    {"Run commands", COMMANDS(&run_command, &exec_command, &jobs_command)},
    {"Watch", COMMANDS(&top_command, &list_command, &status_command, &logs_command, &peek_command,
                       &attach_command, &events_command)},
    {"Steer", COMMANDS(&answer_command, &interrupt_command, &stop_command, &resume_command)},
    {"Finish", COMMANDS(&diff_command, &merge_command, &rm_command, &restore_command, &gc_command)},
    {"Set up", COMMANDS(&roles_command, &harnesses_command, &doctor_command, &reload_command,
                        &shutdown_command, &help_command)},
    {"For programs", COMMANDS(&mcp_command, &rpc_command, &signal_command)},
    {0},
};

/* What other tools call the same things. Only ever suggested, so that scripts have one spelling. */
static const char *const habits[][2] = {
    {"ls", "list"},     {"ps", "list"},   {"show", "status"}, {"inspect", "status"}, {"kill", "stop"},
    {"start", "spawn"}, {"new", "spawn"}, {"remove", "rm"},   {"delete", "rm"},      {"tail", "logs"},
};

const struct command *command_find(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct command_section *section = command_sections; section->title; section++) {
        for (const struct command *const *command = section->commands; *command; command++) {
            if (strcmp((*command)->name, name) == 0)
                return *command;
            g_ptr_array_add(names, (char *)(*command)->name);
        }
    }
    g_ptr_array_add(names, NULL);
    const char *nearest = text_nearest(name, (const char *const *)names->pdata);
    for (size_t i = 0; i < G_N_ELEMENTS(habits); i++)
        if (strcmp(habits[i][0], name) == 0)
            nearest = habits[i][1];
    if (nearest)
        fail(error, ERR_USAGE, "no command \"%s\"; did you mean \"%s\"?", name, nearest);
    else
        fail(error, ERR_USAGE, "no command \"%s\" (see: subagentctl --help)", name);
    return NULL;
}

GPtrArray *command_flags(const struct command *command)
{
    static const struct flag json = {"json", .summary = "Print JSON"};
    static const struct flag help = {"help", .summary = "Show this help", .letter = 'h'};
    GPtrArray *flags = g_ptr_array_new();
    for (const struct flag *flag = command->flags; flag && flag->name; flag++)
        g_ptr_array_add(flags, (void *)flag);
    if (!command->without_json)
        g_ptr_array_add(flags, (void *)&json);
    g_ptr_array_add(flags, (void *)&help);
    return flags;
}
