#include "ctl/top/prompt.h"

#include "common/text.h"
#include "ctl/top/top.h"

json_object *prompt_close(struct prompt *prompt)
{
    if (prompt->question && prompt->question->on_text && prompt->text->len)
        text_set(&prompt->last, prompt->text->str);
    if (prompt->text)
        g_string_free(g_steal_pointer(&prompt->text), TRUE);
    g_clear_pointer(&prompt->label, g_free);
    prompt->question = NULL;
    return g_steal_pointer(&prompt->params);
}

void prompt_clear(struct prompt *prompt)
{
    json_object_put(prompt_close(prompt));
    g_clear_pointer(&prompt->last, g_free);
}

void prompt_open(struct prompt *prompt, const struct question *question, json_object *params,
                 const char *label, ...)
{
    va_list arguments;
    va_start(arguments, label);
    g_autofree char *text = g_strdup_vprintf(label, arguments);
    va_end(arguments);
    json_object_put(prompt_close(prompt));
    *prompt = (struct prompt){question, g_steal_pointer(&text), params, g_string_new(NULL), 0, prompt->last};
}

bool prompt_takes_text(const struct prompt *prompt)
{
    return prompt->question && (prompt->question->on_text || prompt->question->on_change);
}

void prompt_insert(struct prompt *prompt, int character)
{
    gunichar wide = character == '\r' ? '\n' : (gunichar)character;
    if (!g_unichar_validate(wide) || (g_unichar_iscntrl(wide) && wide != '\n' && wide != '\t'))
        return;
    g_string_insert_unichar(prompt->text, (gssize)prompt->cursor, wide);
    prompt->cursor += (size_t)g_unichar_to_utf8(wide, NULL);
}

static void erase_between(struct prompt *prompt, size_t from, size_t to)
{
    g_string_erase(prompt->text, (gssize)from, (gssize)(to - from));
    prompt->cursor = from;
}

static size_t word_start(const char *text, size_t at)
{
    while (at && g_ascii_isspace(text[at - 1]))
        at--;
    while (at && !g_ascii_isspace(text[at - 1]))
        at--;
    return at;
}

static size_t word_end(const char *text, size_t at)
{
    while (g_ascii_isspace(text[at]))
        at++;
    while (text[at] && !g_ascii_isspace(text[at]))
        at++;
    return at;
}

static void edit(struct prompt *prompt, int key)
{
    const char *text = prompt->text->str, *at = text + prompt->cursor;
    size_t before = at > text ? (size_t)(g_utf8_prev_char(at) - text) : 0;
    size_t after = *at ? (size_t)(g_utf8_next_char(at) - text) : prompt->cursor;
    switch (key) {
    case FUNCTION_KEY(KEY_LEFT):
    case CONTROL('b'):
        prompt->cursor = before;
        break;
    case FUNCTION_KEY(KEY_RIGHT):
    case CONTROL('f'):
        prompt->cursor = after;
        break;
    case ALT('b'):
        prompt->cursor = word_start(text, prompt->cursor);
        break;
    case ALT('f'):
        prompt->cursor = word_end(text, prompt->cursor);
        break;
    case ALT('d'):
        erase_between(prompt, prompt->cursor, word_end(text, prompt->cursor));
        break;
    case ALT('\r'):
        prompt_insert(prompt, '\n');
        break;
    case FUNCTION_KEY(KEY_HOME):
    case CONTROL('a'):
        prompt->cursor = 0;
        break;
    case FUNCTION_KEY(KEY_END):
    case CONTROL('e'):
        prompt->cursor = prompt->text->len;
        break;
    case FUNCTION_KEY(KEY_BACKSPACE):
        erase_between(prompt, before, prompt->cursor);
        break;
    case FUNCTION_KEY(KEY_DC):
    case CONTROL('d'):
        erase_between(prompt, prompt->cursor, after);
        break;
    case ALT(FUNCTION_KEY(KEY_BACKSPACE)):
    case CONTROL('w'):
        erase_between(prompt, word_start(text, prompt->cursor), prompt->cursor);
        break;
    case CONTROL('u'):
        erase_between(prompt, 0, prompt->cursor);
        break;
    case CONTROL('k'):
        erase_between(prompt, prompt->cursor, prompt->text->len);
        break;
    case FUNCTION_KEY(KEY_UP):
        if (!*text && prompt->last)
            prompt->cursor = g_string_assign(prompt->text, prompt->last)->len;
        break;
    default:
        prompt_insert(prompt, key);
    }
}

void prompt_key(struct top *top, int key)
{
    struct prompt *prompt = &top->prompt;
    const struct question *question = prompt->question;
    if (question->on_key && question->on_key(top, key))
        return;
    bool cancels = key == KEY_ESCAPE || key == CONTROL('c') || !prompt_takes_text(prompt);
    if (!cancels && key != '\r')
        edit(prompt, key);
    if (question->on_change)
        question->on_change(top, cancels ? "" : prompt->text->str);
    if (!cancels && key != '\r')
        return;
    g_autofree char *text = g_strdup(prompt->text->str);
    json_object *params = prompt_close(prompt);
    if (!cancels && question->on_text && !text_is_blank(text))
        question->on_text(top, params, text);
    else
        json_object_put(params);
}
