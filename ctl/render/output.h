/*
 * Results go to stdout, and everything else to stderr. Text from agents and hosts reaches a terminal only
 * without its control sequences, and a pipe exactly as it is.
 */
#pragma once

#include "common/json.h"

#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_RED,
    STYLE_GREEN,
    STYLE_YELLOW,
    STYLE_MAGENTA,
    STYLE_CYAN,
};

/* `stream` is stdout or stderr. */
bool out_is_terminal(FILE *stream);
/* The terminal's width; 0 for anything else. */
size_t out_columns(FILE *stream);
/* Whether it is a terminal, and neither NO_COLOR nor TERM objects. */
bool out_wants_colour(FILE *stream);
/* Appends `text` to a line that is meant for `stream`, in colour if that is welcome there. */
void out_styled(GString *line, FILE *stream, enum style style, const char *text);
/* The same in a colour given as "#rrggbb". */
void out_coloured(GString *line, FILE *stream, const char *colour, const char *text);

/* Prints a JSON string of someone else's, which may be NULL. It goes on from the one before. */
void out_text(json_object *string);
/* Ends the line that out_text left open on a terminal. */
void out_end_line(void);
void out_json(json_object *value);
void out_json_text(const char *json);
/* Ends the process, silently, if the reader has gone. */
bool out_flush(GError **error);

/* A line on stderr after the program's name: an error or a warning. */
void out_complain(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* A line on stderr that only a person at a terminal needs. */
void out_hint(const char *format, ...) G_GNUC_PRINTF(1, 2);
