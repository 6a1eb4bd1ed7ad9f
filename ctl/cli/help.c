#include "ctl/cli/help.h"

#include "ctl/render/format.h"

#include <string.h>

enum {
    WIDEST = 100,
    NARROWEST = 60,
    COMMAND_COLUMN = 14,
    FLAG_COLUMN = 28,
};

/* Appends `text` and a newline, with the cursor at `indent`, wrapping to that. */
static void wrap(GString *out, FILE *stream, size_t indent, const char *text)
{
    size_t columns = out_columns(stream), limit = columns ? CLAMP(columns, NARROWEST, WIDEST) : WIDEST;
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    size_t used = indent;
    for (char **word = words; *word; word++) {
        if (used > indent && used + 1 + format_width(*word) > limit) {
            g_string_append_printf(out, "\n%*s", (int)indent, "");
            used = indent;
        }
        g_string_append_printf(out, "%s%s", used > indent ? " " : "", *word);
        used += (used > indent) + format_width(*word);
    }
    g_string_append_c(out, '\n');
}

static void heading(GString *out, FILE *stream, const char *title)
{
    g_string_append(out, out->len ? "\n" : "");
    out_styled(out, stream, STYLE_BOLD, title);
    g_string_append_c(out, '\n');
}

static void entry(GString *out, FILE *stream, size_t column, const char *term, const char *summary)
{
    size_t used = 2 + strlen(term);
    g_string_append(out, "  ");
    out_styled(out, stream, STYLE_CYAN, term);
    bool fits = used + 2 <= column;
    g_string_append_printf(out, "%s%*s", fits ? "" : "\n", (int)(fits ? column - used : column), "");
    wrap(out, stream, column, summary);
}

void help_print_overview(FILE *stream)
{
    g_autoptr(GString) out = g_string_new("Runs coding agents and background jobs under supervision.\n");
    heading(out, stream, "Usage");
    g_string_append(out, "  subagentctl COMMAND [ARGUMENT...]\n  subagentctl --version\n");
    for (const struct command_section *section = command_sections; section->title; section++) {
        heading(out, stream, section->title);
        for (const struct command *const *command = section->commands; *command; command++)
            entry(out, stream, COMMAND_COLUMN, (*command)->name, (*command)->summary);
    }
    heading(out, stream, "Example");
    g_string_append(out, "  subagentctl spawn explore \"Where are uploads retried?\" --wait\n\n");
    wrap(out, stream, 0,
         "A REF is an id, the start of one, or a name. \"subagentctl help COMMAND\" shows flags and "
         "examples.");
    fputs(out->str, stream);
}

static void describe_flag(GString *out, const struct flag *flag)
{
    g_autoptr(GString) term = g_string_new("    ");
    if (flag->letter)
        g_string_printf(term, "-%c, ", flag->letter);
    g_string_append_printf(term, "--%s%s%s", flag->name, flag->value ? " " : "",
                           flag->value ? flag->value : "");
    g_autoptr(GString) summary = g_string_new(flag->summary);
    for (const char *const *choice = flag->choices; choice && *choice; choice++)
        g_string_append_printf(summary, "%s%s",
                               choice == flag->choices ? ": "
                               : choice[1]             ? ", "
                                                       : " or ",
                               *choice);
    if (flag->traits & VALUE_MANY)
        g_string_append(summary, " (repeatable)");
    entry(out, stdout, FLAG_COLUMN, term->str, summary->str);
}

void help_print(const struct command *command)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "%s.\n", command->summary);
    heading(out, stdout, "Usage");
    g_autofree char *forms = g_strdup(command->synopsis ? command->synopsis : "");
    for (char *rest = forms; rest;) {
        const char *form = strsep(&rest, "\n");
        g_string_append_printf(out, "  subagentctl %s%s%s\n", command->name, *form ? " " : "", form);
    }
    g_autofree char *paragraphs = g_strdup(command->details);
    for (char *rest = paragraphs; rest;)
        wrap(g_string_append_c(out, '\n'), stdout, 0, strsep(&rest, "\n"));

    heading(out, stdout, "Flags");
    g_autoptr(GPtrArray) flags = command_flags(command);
    for (size_t i = 0; i < flags->len; i++)
        describe_flag(out, flags->pdata[i]);

    heading(out, stdout, "Examples");
    for (const struct example *example = command->examples; example->line; example++) {
        g_autofree char *comment = g_strconcat("  # ", example->summary, NULL);
        out_styled(out, stdout, STYLE_DIM, comment);
        g_string_append_printf(out, "\n  %s\n", example->line);
    }
    fputs(out->str, stdout);
}
