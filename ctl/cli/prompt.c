#include "ctl/cli/prompt.h"

#include "common/file.h"
#include "common/limits.h"
#include "common/text.h"
#include "ctl/client/request.h"
#include "ctl/render/output.h"

#include <string.h>
#include <unistd.h>

/* A file reads the same whichever editor saved it. Stdin is a program's, and is taken as it is. */
static bool append_file(GString *text, const char *path, GError **error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    if (is_stdin && isatty(STDIN_FILENO))
        out_hint("Type the prompt, then Ctrl-D on a line of its own.");
    size_t length;
    g_autoptr(GError) cause = NULL;
    g_autofree char *data = is_stdin
                                ? fd_read(STDIN_FILENO, "the text on stdin", LIMIT_PROMPT, &length, &cause)
                                : file_read(path, LIMIT_PROMPT, &length, &cause);
    if (!data)
        return fail(error, ERR_USAGE, "%s", cause->message);
    const char *end;
    if (!g_utf8_validate_len(data, length, &end))
        return fail(error, ERR_USAGE, "%s is not UTF-8 text, at byte %td", is_stdin ? "stdin" : path,
                    end - data);
    const char *rest = data + (!is_stdin && g_str_has_prefix(data, "\xef\xbb\xbf") ? 3 : 0);
    for (const char *cr; !is_stdin && (cr = strstr(rest, "\r\n")); rest = cr + 1)
        g_string_append_len(text, rest, cr - rest);
    g_string_append(text, rest);
    return true;
}

bool prompt_read(const struct args *args, json_object *params, GError **error)
{
    const char *word = args->operands[1], *file = args_value(args, "file");
    if (word && file)
        return args_misused(args, error, "give either PROMPT or --file, not both");
    if (!word && !file)
        return args_misused(args, error,
                            "PROMPT is missing: give it in quotes, with --file, or as - for stdin");
    if (g_strcmp0(word, "-") == 0)
        file = word;

    g_autofree const char **paths = args_values(args, "context");
    if (g_strcmp0(file, "-") == 0 && g_strv_contains(paths, "-"))
        return args_misused(args, error, "stdin can hold either the prompt or the context, not both");
    g_autoptr(GString) prompt = g_string_new(file ? NULL : word);
    if (file && !append_file(prompt, file, error))
        return false;
    if (text_is_blank(prompt->str))
        return fail(error, ERR_USAGE, "the prompt is empty");
    json_set_str(params, "prompt", prompt->str);

    g_autoptr(GString) context = g_string_new(NULL);
    for (const char **path = paths; *path; path++) {
        while (context->len && !g_str_has_suffix(context->str, "\n\n"))
            g_string_append_c(context, '\n');
        if (!append_file(context, *path, error))
            return false;
        if (prompt->len + context->len > LIMIT_PROMPT)
            return fail(error, ERR_LIMIT, "the prompt and its context are larger than the limit of %zu MiB",
                        LIMIT_PROMPT / MIB);
    }
    if (context->len)
        json_set_str(params, "context", context->str);
    return true;
}

json_object *prompt_submit(struct client *client, const char *method, json_object *params, GError **error)
{
    request_add_key(params);
    json_object *result = client_ask(client, method, json_object_get(params), error);
    JSON_EACH (warning, json_get(result, "warnings"))
        out_complain("warning: %s", json_object_get_string(warning));
    return result;
}
