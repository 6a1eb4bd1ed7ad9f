/* Tables on stdout: aligned by display width, and on a terminal fitted to it. A cell may hold any text. */
#pragma once

#include "ctl/render/output.h"

enum column_traits {
    COLUMN_SHRINKS = 1,  /* is cut when the terminal is narrow */
    COLUMN_OPTIONAL = 2, /* is left out if all its cells are empty */
    COLUMN_SPARE = 4,    /* is left out before others are cut short; the last of them first */
};

struct column {
    const char *title;
    unsigned traits;
};

/* `columns` ends with `{0}`, and outlives the table. */
struct table *table_new(const struct column *columns);
void table_free(struct table *table);
typedef struct table table_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(table_t, table_free)

/* Adds the next cell, row by row. NULL is an empty cell. */
void table_add(struct table *table, enum style style, const char *text);
/* The same in a colour given as "#rrggbb", if that is not NULL. */
void table_add_coloured(struct table *table, const char *colour, const char *text);
void table_print(struct table *table);

/* One "label  value" line of a detailed view, unless `value` is NULL or empty. It may have several lines. */
void table_print_field(const char *label, enum style style, const char *value);
