#include "daemon/harness/gemini/gemini.h"

#include "daemon/harness/reading.h"

#include <string.h>

/* The last row that starts like the input box, whose sign shows its mode. Earlier prompts look the same. */
static const char *input_row(const char *text)
{
    const char *found = NULL;
    for (const char *row = text; (row = strstr(row, "\n ")); row++)
        if (row[2] && strchr(">*!", row[2]) && (row[3] == ' ' || row[3] == '\n'))
            found = row + 1;
    return found;
}

enum screen_kind gemini_read_screen(const struct screen *screen)
{
    const char *box = input_row(screen->text), *corner = g_strrstr(screen->text, "╰");
    const char *top = g_strrstr(screen->text, "╭"), *frame = top ? top : screen->text;
    /* A dialog takes the box's place. Notices and tools have frames too, but offer no choice. */
    if (corner && (!box || box < corner)) {
        if (strstr(corner, "is restarting to apply"))
            return SCREEN_BUSY;
        if (rows_match("How would you like to authenticate|Enter Gemini API Key", frame))
            return SCREEN_LOGIN;
        return g_str_has_prefix(screen->title, "✋") || rows_match("│ +● +\\d\\. ", frame) ? SCREEN_DIALOG
                                                                                          : SCREEN_UNKNOWN;
    }
    if (!box)
        return SCREEN_UNKNOWN;
    /*
     * By the status row, since the title can miss a change, and also asks for action during a quiet command.
     */
    if (rows_match("\\(esc to cancel, \\d.*\\n─", screen->text))
        return SCREEN_BUSY;
    return rows_match("\\A [>*] {3}Type your message or @path/to/file *$", box) ? SCREEN_INPUT : SCREEN_DRAFT;
}

void gemini_compose(struct session *session, const char *text, GArray *strokes)
{
    /* Gemini CLI trims a prompt before it looks for a command, so a space in front would not do. */
    bool command = rows_match("\\A\\s*(/\\s*[\\w:?.-]*(\\s|\\z)|(exit|quit)\\s*\\z)", text);
    /* The last space keeps Enter from completing an @file, or continuing the line after a backslash. */
    g_autofree char *padded =
        g_strconcat(command ? "\\" : "", text + (command ? strspn(text, " \t\n") : 0), " ", NULL);
    strokes_add(strokes, STROKE_PASTE, padded);
}
