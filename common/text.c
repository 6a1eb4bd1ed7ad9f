#include "common/text.h"

#include <string.h>

/* The length of the ECMA-48 sequence that starts at an ESC. A newline ends one that was left open. */
static size_t escape_length(const char *text)
{
    const char *at = text + 1;
    if (*at && strchr("]PX^_", *at)) {
        at += strcspn(at, "\a\033\n");
        return (size_t)(at - text) + (*at == '\a');
    }
    char last_middle = '/';
    if (*at == '[') {
        last_middle = '?';
        at++;
    }
    while (*at >= ' ' && *at <= last_middle)
        at++;
    return (size_t)(at - text) + (*at > ' ' && *at <= '~');
}

const char *text_final_escape(const char *text)
{
    const char *last = strrchr(text, '\033');
    return last && !last[escape_length(last)] ? last : "";
}

char *text_plain(const char *text, gssize length)
{
    char *plain = g_utf8_make_valid(text, length);
    char *out = plain;
    for (const char *at = plain; *at;) {
        unsigned char byte = (unsigned char)*at;
        if (byte == '\033')
            at += escape_length(at);
        else if (byte == 0xc2 && (unsigned char)at[1] < 0xa0)
            at += 2;
        else if ((byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f)
            at++;
        else
            *out++ = *at++;
    }
    *out = '\0';
    return plain;
}

char *text_summary(const char *text, size_t max)
{
    text += strspn(text, " \t\r\n");
    g_autofree char *plain = text_plain(text, (gssize)strnlen(text, max * 16));
    GString *line = g_string_new(NULL);
    size_t count = 0, cut = 0;
    for (const char *at = g_strstrip(g_strdelimit(plain, "\n\t", ' ')); *at; at = g_utf8_next_char(at)) {
        if (at[0] == ' ' && at[1] == ' ')
            continue;
        if (count++ == max) {
            g_string_append(g_string_truncate(line, cut), "…");
            break;
        }
        cut = line->len;
        g_string_append_unichar(line, g_utf8_get_char(at));
    }
    return g_string_free(line, FALSE);
}

char *text_slug(const char *text, size_t max)
{
    g_autofree char *start = text_summary(text, max * 4);
    g_autofree char *bare = g_utf8_normalize(start, -1, G_NORMALIZE_NFKD);
    GString *slug = g_string_new(NULL);
    size_t last_word_end = 0;
    for (const char *at = bare; *at && slug->len <= max; at = g_utf8_next_char(at)) {
        if (g_ascii_isalnum(*at)) {
            if (slug->len && slug->len == last_word_end)
                g_string_append_c(slug, '-');
            g_string_append_c(slug, g_ascii_tolower(*at));
        } else if (!g_unichar_ismark(g_utf8_get_char(at))) {
            last_word_end = slug->len;
        }
    }
    if (slug->len > max)
        g_string_truncate(slug, last_word_end ? last_word_end : max);
    return g_string_free(slug, FALSE);
}

bool text_is_blank(const char *text)
{
    return !text || !text[strspn(text, " \t\r\n\f\v")];
}

size_t text_line_at(const char *text, size_t offset)
{
    size_t line = 0;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

static bool same_letter(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* Swapping two neighbours counts as one edit, since it is the commonest slip. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t height = strlen(a) + 1, width = strlen(b) + 1;
    g_autofree size_t *cost = g_new(size_t, height * width);
    for (size_t i = 0; i < height; i++) {
        for (size_t j = 0; j < width; j++) {
            size_t at = i * width + j, best = i + j;
            if (i && j)
                best = MIN(cost[at - width - 1] + !same_letter(a[i - 1], b[j - 1]),
                           MIN(cost[at - 1], cost[at - width]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, cost[at - 2 * width - 2] + 1);
            cost[at] = best;
        }
    }
    return cost[height * width - 1];
}

const char *text_nearest(const char *word, const char *const *choices)
{
    size_t length = strlen(word), best = length / 4 + 2;
    const char *nearest = NULL;
    for (; *choices && length <= 64; choices++) {
        size_t distance = edit_distance(word, *choices);
        if (distance < best) {
            best = distance;
            nearest = *choices;
        }
    }
    return nearest;
}

char *text_suggest(const char *word, const char *const *choices)
{
    const char *nearest = text_nearest(word, choices);
    return nearest ? g_strdup_printf("; did you mean \"%s\"?", nearest) : g_strdup("");
}

void text_set(char **slot, const char *value)
{
    char *copy = g_strdup(value);
    g_free(*slot);
    *slot = copy;
}
