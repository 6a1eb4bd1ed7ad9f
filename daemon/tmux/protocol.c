#include "daemon/tmux/protocol.h"

#include <string.h>

void tmux_quote(GString *command, const char *word)
{
    g_string_append(command, " \"");
    for (const unsigned char *at = (const unsigned char *)word; *at; at++) {
        if (*at < ' ' || *at > '}' || *at == '"' || *at == '\\' || *at == '$') {
            char octal[] = {'\\', (char)('0' + (*at >> 6)), (char)('0' + (*at >> 3 & 7)),
                            (char)('0' + (*at & 7))};
            g_string_append_len(command, octal, sizeof octal);
        } else {
            g_string_append_c(command, (char)*at);
        }
    }
    g_string_append_c(command, '"');
}

static bool closes(const struct tmux_parser *parser, const char *line, const char *keyword)
{
    return g_str_has_prefix(line, keyword) && strcmp(line + strlen(keyword), parser->guard) == 0;
}

static enum tmux_token close_block(struct tmux_parser *parser, bool failed)
{
    g_autofree char *guard = g_steal_pointer(&parser->guard);
    g_autofree char *text = g_string_free(g_steal_pointer(&parser->block), FALSE);
    if (!parser->blocks)
        parser->blocks = g_ptr_array_new_with_free_func(g_free);
    if (failed && !parser->error)
        parser->error = g_strchomp(g_strdup(text));
    /* Flags other than 1 mark the output of hooks, and of the command that the client was started with. */
    if (failed || !g_str_has_suffix(guard, " 1"))
        return TMUX_MORE;
    if (g_str_has_prefix(text, parser->fence))
        return TMUX_REPLY;
    g_ptr_array_add(parser->blocks, g_steal_pointer(&text));
    return TMUX_MORE;
}

enum tmux_token tmux_parse(struct tmux_parser *parser, const char *line)
{
    if (parser->block) {
        bool failed = closes(parser, line, "%error");
        if (failed || closes(parser, line, "%end"))
            return close_block(parser, failed);
        g_string_append(parser->block, line);
        g_string_append_c(parser->block, '\n');
    } else if (g_str_has_prefix(line, "%begin ")) {
        parser->guard = g_strdup(line + strlen("%begin"));
        parser->block = g_string_new(NULL);
    } else if (g_str_has_prefix(line, "%session-changed ")) {
        return TMUX_ATTACHED;
    } else if (*line && *line != '%') {
        return TMUX_NOISE;
    }
    return TMUX_MORE;
}

void tmux_parser_reset(struct tmux_parser *parser)
{
    g_clear_pointer(&parser->blocks, g_ptr_array_unref);
    g_free(parser->error);
    g_free(parser->guard);
    if (parser->block)
        g_string_free(parser->block, TRUE);
    *parser = (struct tmux_parser){.fence = parser->fence};
}
