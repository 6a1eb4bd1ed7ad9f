/* Text that came from a user, an agent or a host. Results are valid UTF-8, and the caller's to free. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Without escape sequences or control characters, other than newline and tab: safe for a terminal. */
char *text_plain(const char *text, gssize length);
/* The escape sequence, whole or not, with which the text ends; else "". */
const char *text_final_escape(const char *text);
/* Plain, on one line, and at most `max` characters long with an ellipsis where it was cut. */
char *text_summary(const char *text, size_t max);
/* The first words of `text` in lower-case ASCII letters, digits and dashes. It may be empty. */
char *text_slug(const char *text, size_t max);

bool text_is_blank(const char *text);
/* The line, from 0, that this byte is on. */
size_t text_line_at(const char *text, size_t offset);
/* The choice that `word` is most likely a misspelling of, or NULL. */
const char *text_nearest(const char *word, const char *const *choices);
/* The same as the end of a message, `; did you mean "x"?`, or else "". */
char *text_suggest(const char *word, const char *const *choices);

/* Replaces the string in `slot` with a copy of `value`, which may be NULL or point into the old one. */
void text_set(char **slot, const char *value);
