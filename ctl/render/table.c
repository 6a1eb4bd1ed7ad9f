#include "ctl/render/table.h"

#include "common/text.h"
#include "ctl/render/format.h"

#include <string.h>

enum {
    GAP = 2,
    NARROWEST = 8,
    READABLE = 18,
    LONGEST_CELL = 200,
    LABEL_WIDTH = 13,
};

struct cell {
    const char *text;
    unsigned width;
    enum style style;
    const char *colour;
};

struct table {
    const struct column *columns;
    size_t count;
    GArray *cells;
    GStringChunk *strings;
    size_t widths[]; /* 0 for a column that is left out */
};

struct table *table_new(const struct column *columns)
{
    size_t count = 0;
    while (columns[count].title)
        count++;
    struct table *table = g_malloc0(sizeof *table + count * sizeof *table->widths);
    *table = (struct table){columns, count, g_array_new(FALSE, FALSE, sizeof(struct cell)),
                            g_string_chunk_new(4096)};
    for (size_t i = 0; i < count; i++)
        table_add(table, STYLE_BOLD, columns[i].title);
    memset(table->widths, 0, count * sizeof *table->widths);
    return table;
}

void table_free(struct table *table)
{
    g_array_unref(table->cells);
    g_string_chunk_free(table->strings);
    g_free(table);
}

void table_add(struct table *table, enum style style, const char *text)
{
    struct cell cell = {"", 0, style};
    while (text && text[cell.width] >= ' ' && text[cell.width] <= '~')
        cell.width++;
    if (text && (text[cell.width] || cell.width > LONGEST_CELL)) {
        g_autofree char *line = text_summary(text, LONGEST_CELL);
        cell.text = g_string_chunk_insert(table->strings, line);
        cell.width = (unsigned)format_width(line);
    } else if (cell.width) {
        cell.text = g_string_chunk_insert_len(table->strings, text, (gssize)cell.width);
    }
    size_t *width = &table->widths[table->cells->len % table->count];
    *width = MAX(*width, cell.width);
    g_array_append_val(table->cells, cell);
}

void table_add_coloured(struct table *table, const char *colour, const char *text)
{
    table_add(table, STYLE_PLAIN, text);
    struct cell *cell = &g_array_index(table->cells, struct cell, table->cells->len - 1);
    cell->colour = colour ? g_string_chunk_insert(table->strings, colour) : NULL;
}

/* The table's width if no column that shrinks were wider than `limit`. */
static size_t total_width(const struct table *table, size_t limit)
{
    size_t total = 0;
    for (size_t i = 0; i < table->count; i++)
        if (table->widths[i])
            total += (total ? GAP : 0) +
                     MIN(table->widths[i], table->columns[i].traits & COLUMN_SHRINKS ? limit : SIZE_MAX);
    return total;
}

static void fit(struct table *table, size_t available)
{
    for (size_t i = 0; i < table->count; i++)
        if (table->widths[i] || !(table->columns[i].traits & COLUMN_OPTIONAL))
            table->widths[i] = MAX(table->widths[i], strlen(table->columns[i].title));
    if (!available)
        return;
    for (size_t i = table->count; i-- > 0 && total_width(table, READABLE) > available;)
        if (table->columns[i].traits & COLUMN_SPARE)
            table->widths[i] = 0;
    size_t limit = 2 * LONGEST_CELL;
    while (limit > NARROWEST && total_width(table, limit) > available)
        limit--;
    for (size_t i = 0; i < table->count; i++)
        if (table->columns[i].traits & COLUMN_SHRINKS)
            table->widths[i] = MIN(table->widths[i], limit);
}

void table_print(struct table *table)
{
    fit(table, out_columns(stdout));
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t row = 0; row < table->cells->len; row += table->count) {
        size_t padding = 0;
        for (size_t i = 0; i < table->count; i++) {
            const struct cell *cell = &g_array_index(table->cells, struct cell, row + i);
            size_t width = table->widths[i];
            if (width && cell->width) {
                g_autofree char *cut = cell->width > width ? format_fit(cell->text, width) : NULL;
                g_string_set_size(out, out->len + padding);
                memset(out->str + out->len - padding, ' ', padding);
                if (cell->colour)
                    out_coloured(out, stdout, cell->colour, cut ? cut : cell->text);
                else
                    out_styled(out, stdout, cell->style, cut ? cut : cell->text);
                padding = width - (cut ? format_width(cut) : cell->width) + GAP;
            } else if (width) {
                padding += width + GAP;
            }
        }
        g_string_append_c(out, '\n');
        if (out->len > BUFSIZ || row + table->count == table->cells->len) {
            fwrite(out->str, 1, out->len, stdout);
            g_string_truncate(out, 0);
        }
    }
}

void table_print_field(const char *label, enum style style, const char *value)
{
    if (text_is_blank(value))
        return;
    g_autofree char *plain = g_strchomp(text_plain(value, -1));
    g_autoptr(GString) out = g_string_new(NULL);
    out_styled(out, stdout, STYLE_DIM, label);
    size_t used = MIN(strlen(label), LABEL_WIDTH - 1);
    for (char *rest = plain; rest; used = 0) {
        g_string_append_printf(out, "%*s", (int)(LABEL_WIDTH - used), "");
        out_styled(out, stdout, style, strsep(&rest, "\n"));
        g_string_append_c(out, '\n');
    }
    fputs(out->str, stdout);
}
