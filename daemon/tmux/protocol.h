/* The text of tmux's control mode: quoting words, and gathering reply blocks. No I/O. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Appends a space and `word`, such that tmux's parser gives back exactly its bytes. */
void tmux_quote(GString *command, const char *word);

/*
 * A line of commands gets an unknown number of blocks, so each is followed by a command that prints `fence`.
 * A reply is every block up to that one.
 */
struct tmux_parser {
    const char *fence;
    GPtrArray *blocks; /* the text of each block of the reply so far, with a newline after each line */
    char *error;       /* the text of its %error block */
    GString *block;
    char *guard; /* what must follow %end or %error to close `block` */
};

enum tmux_token {
    TMUX_MORE,
    TMUX_REPLY,    /* `blocks` and `error` are complete; call tmux_parser_reset when done with them */
    TMUX_ATTACHED, /* the client has its session */
    TMUX_NOISE,    /* a line that is neither a notification nor in a block, such as a start-up error */
};

enum tmux_token tmux_parse(struct tmux_parser *parser, const char *line);
void tmux_parser_reset(struct tmux_parser *parser);
