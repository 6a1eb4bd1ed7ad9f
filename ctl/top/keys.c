#include "ctl/top/keys.h"

#include "ctl/top/actions.h"

#include <signal.h>

#define FAR (1 << 24)

static bool is_anything(const struct item *item)
{
    return true;
}

static bool is_agent(const struct item *item)
{
    return !item->is_job;
}

static bool is_asking(const struct item *item)
{
    return json_get(item->record, "request") != NULL;
}

static bool is_open(const struct item *item)
{
    return json_flag(item->record, "open");
}

static bool is_unfinished(const struct item *item)
{
    return item_in_progress(item) || is_asking(item);
}

static bool is_finished(const struct item *item)
{
    return !is_unfinished(item);
}

static bool has_prompt(const struct item *item)
{
    return is_agent(item) && is_unfinished(item);
}

static bool is_stoppable(const struct item *item)
{
    return is_unfinished(item) || is_open(item);
}

static bool is_resumable(const struct item *item)
{
    return is_agent(item) && is_finished(item) && !g_str_equal(item->state, "done");
}

static bool has_tree(const struct item *item)
{
    return json_str(item->record, "worktree") != NULL;
}

static bool is_mergeable(const struct item *item)
{
    return has_tree(item) && is_finished(item);
}

static void zoom(struct top *top, struct item *item)
{
    if (top->preview.zoomed)
        preview_unzoom(&top->preview);
    else
        preview_zoom(&top->preview, top->preview.view);
}

static void show_diff(struct top *top, struct item *item)
{
    preview_zoom(&top->preview, VIEW_DIFF);
}

static void show_log(struct top *top, struct item *item)
{
    preview_zoom(&top->preview, item->is_job ? VIEW_OUTPUT : VIEW_CONVERSATION);
}

static void show_help(struct top *top, struct item *item)
{
    preview_zoom(&top->preview, VIEW_HELP);
}

static void apply_filter(struct top *top, const char *text)
{
    model_filter(&top->model, text);
    if (!*text)
        return;
    model_unselect(&top->model);
    model_hold(&top->model);
}

static void ask_for_filter(struct top *top, struct item *item)
{
    static const struct question question = {"Enter keep|Esc clear", .on_change = apply_filter};
    preview_unzoom(&top->preview);
    prompt_open(&top->prompt, &question, NULL, "Filter:");
    top->prompt.cursor = g_string_assign(top->prompt.text, top->model.filter)->len;
}

static void go_back(struct top *top, struct item *item)
{
    if (top->preview.zoomed)
        preview_unzoom(&top->preview);
    else
        model_filter(&top->model, "");
}

static void quit(struct top *top, struct item *item)
{
    top->ended = !top->preview.zoomed;
    preview_unzoom(&top->preview);
}

static void start_daemon(struct top *top, struct item *item)
{
    g_autoptr(GError) error = NULL;
    link_open(top, &error);
    top_complain(top, error);
}

const struct binding bindings[] = {
    {'a', "a", "answer", "Answer its request or question", action_answer, is_asking,
     "an agent that is blocked"},
    {'\r', "Enter", "attach", "Attach to its window; detaching comes back here", action_attach, is_open,
     "an agent whose program is open"},
    {'d', "d", "diff", "Show its changes", show_diff, has_tree, "an agent with a worktree"},
    {'m', "m", "merge", "Merge its changes into the current branch", action_merge, is_mergeable,
     "a finished agent with a worktree"},
    {'r', "r", "resume", "Reopen its conversation and ask it to continue", action_resume, is_resumable,
     "an agent that failed, stopped or was lost"},
    {'s', "s", "send", "Send it the next prompt", action_send, is_agent, "an agent"},
    {'x', "x", "stop", "Stop the agent or job", action_stop, is_stoppable, "an open agent or a running job"},
    {'n', "n", "new", "Spawn an agent in the current directory", action_spawn},
    {'/', "/", "filter", "Filter by name, id, state, role, harness, group or host", ask_for_filter},
    {' ', "Space", "zoom", "Give the preview the whole screen", zoom, is_anything, "an agent or a job"},
    {'l', "l", "log", "Show its conversation or output", show_log, is_anything, "an agent or a job"},
    {'i', "i", NULL, "Interrupt its prompt", action_interrupt, has_prompt, "an agent that is at work"},
    {'D', "D", NULL, "Forget it; unmerged work is refused", action_remove, is_finished,
     "an agent or job that has ended"},
    {'S', "S", NULL, "Start the daemon if it has gone", start_daemon},
    {'?', "?", NULL, "Show this help", show_help},
    {KEY_ESCAPE, "Esc", NULL, "Go back, or clear the filter", go_back},
    {'q', "q", NULL, "Go back, or quit; agents keep running", quit},
    {0},
};

static int distance_of(int key, int page)
{
    switch (key) {
    case 'j':
    case FUNCTION_KEY(KEY_DOWN):
        return 1;
    case 'k':
    case FUNCTION_KEY(KEY_UP):
        return -1;
    case CONTROL('f'):
    case FUNCTION_KEY(KEY_NPAGE):
        return page;
    case CONTROL('b'):
    case FUNCTION_KEY(KEY_PPAGE):
        return -page;
    case 'G':
    case FUNCTION_KEY(KEY_END):
        return FAR;
    case 'g':
    case FUNCTION_KEY(KEY_HOME):
        return -FAR;
    default:
        return 0;
    }
}

bool keys_move(struct top *top, int key)
{
    bool zoomed = top->preview.zoomed;
    int distance = distance_of(key, MAX((zoomed ? top->preview.page_lines : top->page_rows) - 1, 1));
    if (distance && zoomed)
        preview_scroll(&top->preview, distance);
    else if (distance)
        model_move(&top->model, distance);
    return distance != 0;
}

static void run_binding(struct top *top, const struct binding *binding)
{
    struct item *item = model_selected(&top->model);
    if (!binding->applies) {
        binding->run(top, item);
    } else if (!item || !binding->applies(item)) {
        top_notify(top, STYLE_YELLOW, "%s is for %s", binding->name, binding->needs);
    } else {
        model_hold(&top->model);
        if (top->preview.view == VIEW_HELP)
            preview_unzoom(&top->preview);
        preview_step(top);
        binding->run(top, item);
    }
}

/* What is pasted is text, and never a run of commands. */
static bool take_paste(struct top *top, int key)
{
    struct prompt *prompt = &top->prompt;
    bool is_mark = key == FUNCTION_KEY(KEY_PASTE_START) || key == FUNCTION_KEY(KEY_PASTE_END);
    if (is_mark)
        top->pasting = key == FUNCTION_KEY(KEY_PASTE_START);
    else if (top->pasting && prompt_takes_text(prompt))
        prompt_insert(prompt, key);
    if (is_mark && prompt->question && prompt->question->on_change)
        prompt->question->on_change(top, prompt->text->str);
    return is_mark || top->pasting;
}

void keys_handle(struct top *top, int key)
{
    if (key == FUNCTION_KEY(KEY_RESIZE) || take_paste(top, key))
        return;
    g_clear_pointer(&top->notice, g_free);
    if (key == CONTROL('z') || key == CONTROL('l')) {
        screen_leave();
        if (key == CONTROL('z'))
            kill(0, SIGTSTP);
        screen_enter();
    } else if (top->prompt.question) {
        prompt_key(top, key);
    } else if (key == CONTROL('c')) {
        top->ended = true;
    } else if (!keys_move(top, key)) {
        for (const struct binding *binding = bindings; binding->key; binding++)
            if (binding->key == key)
                run_binding(top, binding);
    }
}
