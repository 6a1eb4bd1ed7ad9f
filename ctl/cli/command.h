/*
 * A command is one constant descriptor, in its own file under commands/ and listed in cli/commands.c.
 * Parsing, validation and help all derive from it. Its tables end with `{0}`.
 */
#pragma once

#include "common/schema.h"
#include "ctl/client/client.h"

/* What a flag's value or an operand is: decides how it is checked, sent and completed. */
enum value_kind {
    VALUE_NONE, /* a switch */
    VALUE_TEXT, /* one of `choices`, if there are any */
    VALUE_NUMBER,
    VALUE_DURATION,
    VALUE_FILE,
    VALUE_DIRECTORY,
    VALUE_REF,
    VALUE_GROUP,
    VALUE_ROLE,
    VALUE_HARNESS,
    VALUE_HOST,
    VALUE_REVISION,
    VALUE_COMMAND,
    VALUE_PROGRAM, /* another program's command line */
};

enum value_traits {
    VALUE_MANY = 1,     /* a flag that adds up when repeated, or an operand that takes all the rest */
    VALUE_OPTIONAL = 2, /* an operand */
    VALUE_NEGATES = 4,  /* a switch that sets its `param` to false */
    VALUE_FROM_ONE = 8, /* a number that cannot be 0 */
};

struct flag {
    const char *name;
    enum value_kind kind;
    const char *value; /* its placeholder in help */
    const char *summary;
    const char *param; /* the request parameter that args_params makes of it, if any */
    char letter;
    unsigned traits;
    const char *const *choices;
};

struct operand {
    const char *name;
    enum value_kind kind;
    unsigned traits;
    const char *const *choices;
    const char *const *usual; /* what to complete where any text will do */
};

struct example {
    const char *summary;
    const char *line;
};

struct args;

struct command {
    const char *name;
    const char *synopsis; /* what follows the name; a newline starts another form */
    const char *summary;
    const char *details; /* paragraphs, one on each line */
    const struct operand *operands;
    const struct flag *flags;
    const struct example *examples;
    bool without_json;
    /* Returns the exit status. If it sets `error`, that is reported, and decides the status instead. */
    int (*run)(const struct args *args, struct client *client, GError **error);
};

#define OPERANDS(...) ((const struct operand[]){__VA_ARGS__, {0}})
#define FLAGS(...) ((const struct flag[]){__VA_ARGS__, {0}})
#define EXAMPLES(...) ((const struct example[]){__VA_ARGS__, {0}})

struct command_section {
    const char *title;
    const struct command *const *commands; /* ends with NULL */
};

extern const struct command_section command_sections[];

const struct command *command_find(const char *name, GError **error);
/* Its own flags and those that all commands share. Free with g_ptr_array_unref. */
GPtrArray *command_flags(const struct command *command);
