#include "daemon/hook/readonly.h"

#include <string.h>

static const struct reader {
    const char *name;
    const char *harmful; /* matches those of its options that write a file or run another program */
} readers[] = {
    {"cat"},
    {"cd"},
    {"cut"},
    {"diff"},
    {"echo"},
    {"find", "^-(delete|exec|ok|fls|fprint)"},
    {"grep"},
    {"head"},
    {"ls"},
    {"nl"},
    {"pwd"},
    {"rg", "^--(pre|hostname-bin)"},
    {"stat"},
    {"tail"},
    {"wc"},
    /* It takes abbreviations of long options, and short options run together. */
    {"git", "^--(ou|op|ext-|he)|^-[^-]*O"},
};

static const char *const git_readers[] = {"blame",     "diff",    "grep",       "log",
                                          "ls-files",  "ls-tree", "merge-base", "rev-list",
                                          "rev-parse", "show",    "status",     NULL};

/* Reads one word without its quotes. False if the shell could make something else of it than file names. */
static bool read_word(const char **at, GString *word)
{
    const char *p = *at;
    for (; *p && !strchr(" \t\n;|&", *p); p++) {
        if (*p == '\'' || *p == '"') {
            const char *end = strchr(p + 1, *p);
            if (!end || (*p == '"' && (end[-1] == '\\' || p + 1 + strcspn(p + 1, "$`\n") < end)))
                return false;
            g_string_append_len(word, p + 1, end - p - 1);
            p = end;
        } else if (*p == '*' || *p == '?') {
            /* It could match a file that is named like an option. */
            if (word->len == 0 || *word->str == '-')
                return false;
            g_string_append_c(word, *p);
        } else if (g_ascii_isalnum(*p) || (unsigned char)*p >= 0x80 || strchr("_-+=.,:/@%^~", *p)) {
            g_string_append_c(word, *p);
        } else {
            return false;
        }
    }
    bool any = p > *at;
    *at = p;
    return any;
}

static bool skip(const char **at, const char *token)
{
    if (!g_str_has_prefix(*at, token))
        return false;
    *at += strlen(token);
    return true;
}

static bool skip_error_redirection(const char **at)
{
    const char *p = *at;
    if (!(skip(&p, "2>&1") || skip(&p, "2>/dev/null")) || (*p && !strchr(" \t\n;|&", *p)))
        return false;
    *at = p;
    return true;
}

static const struct reader *find_reader(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        if (strcmp(readers[i].name, name) == 0)
            return &readers[i];
    return NULL;
}

static bool line_reads(const char *at)
{
    const struct reader *reader = NULL;
    bool wants_subcommand = false;
    while (*(at += strspn(at, " \t"))) {
        if (skip(&at, "&&") || skip(&at, "|") || skip(&at, ";") || skip(&at, "\n")) {
            reader = NULL;
            continue;
        }
        if (skip_error_redirection(&at))
            continue;
        g_autoptr(GString) word = g_string_new(NULL);
        if (!read_word(&at, word))
            return false;
        if (!reader) {
            if (!(reader = find_reader(word->str)))
                return false;
            wants_subcommand = strcmp(reader->name, "git") == 0;
        } else if (wants_subcommand) {
            wants_subcommand = strcmp(word->str, "--no-pager") == 0;
            if (!wants_subcommand && !g_strv_contains(git_readers, word->str))
                return false;
        } else if (reader->harmful && g_regex_match_simple(reader->harmful, word->str, G_REGEX_RAW, 0)) {
            return false;
        }
    }
    return true;
}

bool command_only_reads(const char *line, GError **error)
{
    if (line_reads(line))
        return true;
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", readers[i].name);
    g_autofree char *subcommands = g_strjoinv(", ", (char **)git_readers);
    return fail(
        error, ERR_REFUSED,
        "This agent is read-only. It may run only %s (%s), joined by pipes or lists, "
        "without redirections, variables or substitutions. Start a glob with a directory, as in ./*.c.",
        names->str, subcommands);
}
