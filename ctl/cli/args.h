/* A command line, checked against a command's descriptor. Flags may stand anywhere before a `--`. */
#pragma once

#include "ctl/cli/command.h"

struct args {
    const struct command *command;
    const char **operands; /* ends with NULL */
    size_t count;
    bool json;
    GArray *given;
};

/* With --help among the flags, the operands are not checked. Clear `args` whatever the result. */
bool args_parse(struct args *args, const struct command *command, char *const *words, GError **error);
void args_clear(struct args *args);
typedef struct args args_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(args_t, args_clear)

/* A lone dash is an operand, and so is prose that starts with one, such as a list. */
bool args_is_flag(const char *word);

/* By a flag's name. The last one given counts. */
bool args_has(const struct args *args, const char *name);
const char *args_value(const struct args *args, const char *name);
/* A number, or a duration in milliseconds. */
int64_t args_number(const struct args *args, const char *name, int64_t otherwise);
/* Every value given, ending with NULL. Free with g_free. */
const char **args_values(const struct args *args, const char *name);

/* New request parameters, from the flags that name a `param`. */
json_object *args_params(const struct args *args);

/* Fails with ERR_USAGE, and points to the command's help. */
bool args_misused(const struct args *args, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
