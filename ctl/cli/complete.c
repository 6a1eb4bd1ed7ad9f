#include "ctl/cli/complete.h"

#include "common/text.h"
#include "ctl/cli/args.h"
#include "ctl/client/capture.h"

#include <stdio.h>
#include <string.h>

enum {
    DESCRIPTION_CHARS = 70
};

struct offer {
    const char *typed;
    const char *lead; /* the "--flag=" that a value is typed after, or "" */
    GHashTable *made;
};

/* How far the words before the last have got. */
struct place {
    const struct flag *awaiting;
    size_t operands, first_operand;
    bool flags_ended;
};

static void offer(const struct offer *to, const char *value, const char *description)
{
    g_autofree char *word = g_strconcat(to->lead, value, NULL);
    /* Names come from agents and cloned projects. One that is not a plain line cannot be offered. */
    g_autofree char *plain = text_summary(word, strlen(word));
    if (!*value || !g_str_has_prefix(word, to->typed) || strcmp(plain, word) != 0 ||
        !g_hash_table_add(to->made, g_strdup(word)))
        return;
    g_autofree char *summary = text_summary(description ? description : "", DESCRIPTION_CHARS);
    printf("%s%s%s\n", word, *summary ? "\t" : "", summary);
}

static void offer_commands(const struct offer *to)
{
    for (const struct command_section *section = command_sections; section->title; section++)
        for (const struct command *const *command = section->commands; *command; command++)
            offer(to, (*command)->name, (*command)->summary);
}

static void offer_flags(const struct offer *to, const GPtrArray *flags)
{
    for (size_t i = 0; i < flags->len; i++) {
        const struct flag *flag = flags->pdata[i];
        g_autofree char *word = g_strconcat("--", flag->name, NULL);
        offer(to, word, flag->summary);
    }
}

static void offer_branches(const struct offer *to)
{
    g_autofree char *names = capture(CHOICES("git", "for-each-ref", "--format=%(refname:short)", "refs/heads",
                                             "refs/remotes", "refs/tags"),
                                     NULL);
    for (char *rest = names; rest;)
        offer(to, strsep(&rest, "\n"), NULL);
}

static void offer_values(const struct offer *to, enum value_kind kind, const char *const *choices)
{
    g_autofree char *refs = g_strconcat("refs=", to->typed + strlen(to->lead), NULL);
    const char *subject = kind == VALUE_REF       ? refs
                          : kind == VALUE_GROUP   ? "groups"
                          : kind == VALUE_ROLE    ? "roles"
                          : kind == VALUE_HARNESS ? "harnesses"
                          : kind == VALUE_HOST    ? "hosts"
                                                  : NULL;
    puts(kind == VALUE_FILE ? "files" : kind == VALUE_DIRECTORY ? "directories" : "words");
    for (; choices && *choices; choices++)
        offer(to, *choices, NULL);
    if (kind == VALUE_COMMAND)
        offer_commands(to);
    if (kind == VALUE_REVISION)
        offer_branches(to);
    g_autoptr(json_object) entries = subject ? capture_inspection(subject, NULL) : NULL;
    JSON_EACH (entry, entries)
        offer(to, json_str(entry, "id"), json_str(entry, "description"));
}

/* The flag in `word` that takes a value, if any, and where that value starts: NULL for in the next word. */
static const struct flag *flag_with_value(const GPtrArray *flags, const char *word, const char **value)
{
    bool is_long = word[1] == '-';
    for (const char *at = word + 1; *at; at += is_long ? strlen(at) : 1) {
        size_t length = is_long ? strcspn(at + 1, "=") : 0;
        for (size_t i = 0; i < flags->len; i++) {
            const struct flag *flag = flags->pdata[i];
            bool named = is_long ? strlen(flag->name) == length && strncmp(flag->name, at + 1, length) == 0
                                 : flag->letter == *at;
            const char *after = at + 1 + length;
            *value = *after ? after + is_long : NULL;
            if (named && flag->kind != VALUE_NONE)
                return flag;
        }
    }
    return NULL;
}

static struct place find_place(const GPtrArray *flags, char *const *words, size_t from, size_t last)
{
    struct place place = {.first_operand = last};
    for (size_t i = from; i < last; i++) {
        const char *value;
        if (place.awaiting) {
            place.awaiting = NULL;
        } else if (place.flags_ended || !args_is_flag(words[i])) {
            place.first_operand = MIN(place.first_operand, i);
            place.operands++;
        } else if (strcmp(words[i], "--") == 0) {
            place.flags_ended = true;
        } else {
            const struct flag *flag = flag_with_value(flags, words[i], &value);
            place.awaiting = flag && !value ? flag : NULL;
        }
    }
    return place;
}

static void complete_argument(struct offer *to, const struct command *command, char *const *words,
                              size_t from, size_t last)
{
    g_autoptr(GPtrArray) flags = command_flags(command);
    struct place place = find_place(flags, words, from, last);
    if (place.awaiting) {
        offer_values(to, place.awaiting->kind, place.awaiting->choices);
        return;
    }
    if (!place.flags_ended && *to->typed == '-') {
        const char *value;
        const struct flag *flag = flag_with_value(flags, to->typed, &value);
        if (flag && value) {
            g_autofree char *lead = g_strndup(to->typed, (size_t)(value - to->typed));
            offer_values(&(struct offer){to->typed, lead, to->made}, flag->kind, flag->choices);
        } else {
            puts("words");
            offer_flags(to, flags);
        }
        return;
    }
    static const struct operand none;
    const struct operand *operand = command->operands ? command->operands : &none;
    for (size_t i = 0; i < place.operands && operand->name && !(operand->traits & VALUE_MANY); i++)
        operand++;
    if (operand->kind == VALUE_PROGRAM)
        printf("command\n%zu\n", place.first_operand);
    else
        offer_values(to, operand->kind, operand->choices ? operand->choices : operand->usual);
}

void complete(char *const *words)
{
    if (!*words)
        return;
    size_t last = g_strv_length((char **)words) - 1;
    size_t name = last && strcmp(words[0], "--json") == 0;
    g_autoptr(GHashTable) made = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct offer to = {words[last], "", made};
    const struct command *command = command_find(words[name], NULL);
    if (name < last && command)
        complete_argument(&to, command, words, name + 1, last);
    else if (name < last)
        offer_values(&to, VALUE_NONE, NULL);
    else if (*to.typed == '-')
        offer_values(&to, VALUE_TEXT, CHOICES("--help", "--version"));
    else
        offer_values(&to, VALUE_COMMAND, NULL);
}
