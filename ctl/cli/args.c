#include "ctl/cli/args.h"

#include "common/duration.h"
#include "common/text.h"

#include <string.h>
#include <unistd.h>

struct given {
    const struct flag *flag;
    const char *value;
    int64_t number;
};

bool args_misused(const struct args *args, GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *what = g_strdup_vprintf(format, values);
    va_end(values);
    return fail(error, ERR_USAGE, "%s (see: subagentctl %s --help)", what, args->command->name);
}

static bool check_choice(const struct args *args, const char *what, const char *value,
                         const char *const *choices, GError **error)
{
    if (!choices || g_strv_contains(choices, value))
        return true;
    g_autofree char *all = g_strjoinv(", ", (char **)choices);
    return args_misused(args, error, "%s: \"%s\" is not one of %s", what, value, all);
}

static bool add_flag(struct args *args, const struct flag *flag, const char *value, GError **error)
{
    g_autofree char *what = g_strconcat("--", flag->name, NULL);
    g_autoptr(GError) cause = NULL;
    struct given given = {flag, value};
    if (flag->kind == VALUE_NONE && value)
        return args_misused(args, error, "%s takes no value", what);
    if (flag->kind != VALUE_NONE && !value)
        return args_misused(args, error, "%s needs a value: %s %s", what, what, flag->value);
    if (flag->kind == VALUE_NUMBER &&
        !g_ascii_string_to_signed(value, 10, 0, G_MAXINT64, &given.number, NULL))
        return args_misused(args, error, "%s: \"%s\" is not a whole number", what, value);
    if ((flag->traits & VALUE_FROM_ONE) && given.number == 0)
        return args_misused(args, error, "%s counts from 1", what);
    if (flag->kind == VALUE_DURATION && !duration_parse(value, &given.number, &cause))
        return args_misused(args, error, "%s: %s", what, cause->message);
    if (!check_choice(args, what, value, flag->choices, error))
        return false;
    g_array_append_val(args->given, given);
    return true;
}

/* Both parsers step `*word` past a value that stands apart. */
static bool parse_long(struct args *args, const GPtrArray *flags, char *const **word, GError **error)
{
    const char *equals = strchr(**word, '=');
    g_autofree char *name = g_strndup(**word + 2, strcspn(**word + 2, "="));
    g_autofree const char **names = g_new0(const char *, flags->len + 1);
    for (size_t i = 0; i < flags->len; i++) {
        const struct flag *flag = flags->pdata[i];
        names[i] = flag->name;
        if (strcmp(flag->name, name) == 0)
            return add_flag(args, flag,
                            equals                     ? equals + 1
                            : flag->kind && (*word)[1] ? *++*word
                                                       : NULL,
                            error);
    }
    const char *nearest = text_nearest(name, names);
    if (nearest)
        return args_misused(args, error, "no flag --%s; did you mean --%s?", name, nearest);
    return args_misused(args, error, "no flag --%s", name);
}

static bool parse_short(struct args *args, const GPtrArray *flags, char *const **word, GError **error)
{
    for (const char *at = **word + 1; *at; at++) {
        const struct flag *flag = NULL;
        for (size_t i = 0; i < flags->len; i++)
            if (((const struct flag *)flags->pdata[i])->letter == *at)
                flag = flags->pdata[i];
        if (!flag)
            return args_misused(args, error, "no flag %s; put -- before an argument that starts with a dash",
                                **word);
        if (flag->kind != VALUE_NONE)
            return add_flag(args, flag, at[1] ? at + 1 : (*word)[1] ? *++*word : NULL, error);
        add_flag(args, flag, NULL, NULL);
    }
    return true;
}

static bool check_operands(const struct args *args, GError **error)
{
    size_t at = 0;
    const struct operand *operand = args->command->operands;
    for (; operand && operand->name; operand++, at++) {
        if (at == args->count)
            return (operand->traits & VALUE_OPTIONAL) ||
                   args_misused(args, error, "%s is missing", operand->name);
        if (!check_choice(args, operand->name, args->operands[at], operand->choices, error))
            return false;
        if (operand->traits & VALUE_MANY)
            return true;
    }
    if (at == args->count)
        return true;
    if (at && operand[-1].kind == VALUE_TEXT)
        return args_misused(args, error, "unexpected argument \"%s\"; put %s in quotes", args->operands[at],
                            operand[-1].name);
    return args_misused(args, error, "unexpected argument \"%s\"", args->operands[at]);
}

bool args_is_flag(const char *word)
{
    if (word[0] != '-' || !word[1])
        return false;
    return word[1] == '-' ? !g_ascii_isspace(word[strcspn(word, "= \t\n")]) : !g_ascii_isspace(word[1]);
}

bool args_parse(struct args *args, const struct command *command, char *const *words, GError **error)
{
    *args = (struct args){
        .command = command,
        .operands = g_new0(const char *, g_strv_length((char **)words) + 1),
        .given = g_array_new(FALSE, FALSE, sizeof(struct given)),
    };
    g_autoptr(GPtrArray) flags = command_flags(command);
    bool flags_ended = false;
    for (char *const *word = words; *word; word++) {
        if (flags_ended || !args_is_flag(*word))
            args->operands[args->count++] = *word;
        else if (strcmp(*word, "--") == 0)
            flags_ended = true;
        else if (!((*word)[1] == '-' ? parse_long : parse_short)(args, flags, &word, error))
            return false;
    }
    args->json = args_has(args, "json");
    return args_has(args, "help") || check_operands(args, error);
}

void args_clear(struct args *args)
{
    g_clear_pointer(&args->operands, g_free);
    g_clear_pointer(&args->given, g_array_unref);
}

static const struct given *given_at(const struct args *args, size_t index)
{
    return &g_array_index(args->given, struct given, index);
}

static const struct given *last_given(const struct args *args, const char *name)
{
    for (size_t i = args->given->len; i-- > 0;)
        if (strcmp(given_at(args, i)->flag->name, name) == 0)
            return given_at(args, i);
    return NULL;
}

bool args_has(const struct args *args, const char *name)
{
    return last_given(args, name) != NULL;
}

const char *args_value(const struct args *args, const char *name)
{
    const struct given *given = last_given(args, name);
    return given ? given->value : NULL;
}

int64_t args_number(const struct args *args, const char *name, int64_t otherwise)
{
    const struct given *given = last_given(args, name);
    return given ? given->number : otherwise;
}

const char **args_values(const struct args *args, const char *name)
{
    const char **values = g_new0(const char *, args->given->len + 1), **next = values;
    for (size_t i = 0; i < args->given->len; i++)
        if (strcmp(given_at(args, i)->flag->name, name) == 0)
            *next++ = given_at(args, i)->value;
    return values;
}

/* The daemon would start a relative path from the directory of -C, where the user did not type it. */
static void set_directory(json_object *params, const char *key, const char *path)
{
    g_autofree char *here = *path && *path != '~' ? getcwd(NULL, 0) : NULL;
    g_autofree char *absolute = here ? g_canonicalize_filename(path, here) : NULL;
    json_set_str(params, key, absolute ? absolute : path);
}

json_object *args_params(const struct args *args)
{
    json_object *params = json_object_new_object();
    for (size_t i = 0; i < args->given->len; i++) {
        const struct given *given = given_at(args, i);
        const struct flag *flag = given->flag;
        if (!flag->param)
            continue;
        if (flag->traits & VALUE_MANY) {
            if (!json_get(params, flag->param))
                json_set(params, flag->param, json_object_new_array());
            json_object_array_add(json_get(params, flag->param), json_object_new_string(given->value));
        } else if (flag->kind == VALUE_NONE) {
            json_set_bool(params, flag->param, !(flag->traits & VALUE_NEGATES));
        } else if (flag->kind == VALUE_NUMBER || flag->kind == VALUE_DURATION) {
            json_set_int(params, flag->param, given->number);
        } else if (flag->kind == VALUE_DIRECTORY) {
            set_directory(params, flag->param, given->value);
        } else {
            json_set_str(params, flag->param, given->value);
        }
    }
    return params;
}
