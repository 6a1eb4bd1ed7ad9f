#include "ctl/top/model.h"

#include "common/schema.h"
#include "common/text.h"
#include "ctl/render/format.h"

#include <string.h>

static void item_free(void *data)
{
    struct item *item = data;
    json_object_put(item->record);
    g_free(item);
}

bool item_in_progress(const struct item *item)
{
    return state_find(item->state)->exit_status == EXIT_PENDING;
}

const char *item_name(const struct item *item)
{
    const char *name = json_str(item->record, "name"), *command = json_str(item->record, "command");
    return name ? name : command ? command : item->id;
}

void model_init(struct model *model)
{
    *model = (struct model){
        .items = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, item_free),
        .rows = g_array_new(FALSE, FALSE, sizeof(struct row)),
        .filter = g_strdup(""),
    };
}

void model_clear(struct model *model)
{
    g_hash_table_unref(model->items);
    g_array_unref(model->rows);
    g_free(model->filter);
    g_free(model->chosen);
    g_free(model->expected);
}

static void put(struct model *model, json_object *record)
{
    bool is_job = json_str(record, "ref") != NULL;
    struct item item = {
        .id = json_str(record, is_job ? "ref" : "id"),
        .state = json_str(record, "state"),
        .group = json_str(record, "group"),
        .is_job = is_job,
        .created_at = json_int(record, is_job ? "started_at" : "created_at"),
        .revision = ++model->revision,
    };
    if (!item.id || !item.state)
        return;
    item.record = json_object_get(record);
    g_hash_table_replace(model->items, (char *)item.id, g_memdup2(&item, sizeof item));
}

void model_replace(struct model *model, json_object *agents, json_object *jobs)
{
    g_hash_table_remove_all(model->items);
    JSON_EACH (agent, agents)
        put(model, agent);
    JSON_EACH (job, jobs)
        put(model, job);
    model->arranged = false;
}

void model_apply(struct model *model, json_object *event)
{
    if (json_is(event, "type", "agent.removed") || json_is(event, "type", "job.removed"))
        g_hash_table_remove(model->items, json_str(event, "id"));
    else
        put(model, json_get(event, json_get(event, "job") ? "job" : "agent"));
    model->arranged = false;
}

void model_filter(struct model *model, const char *words)
{
    text_set(&model->filter, words);
    model->arranged = false;
}

static bool matches(const struct item *item, char **words)
{
    if (!*words)
        return true;
    g_autoptr(GString) all = g_string_new(item->is_job ? "job " : "");
    g_string_append(all, format_id(item->id).text);
    for (const char *const *key = CHOICES("name", "state", "reason", "role", "harness", "group", "command");
         *key; key++)
        if (json_str(item->record, *key))
            g_string_append_printf(all, " %s", json_str(item->record, *key));
    g_autofree char *folded = g_utf8_casefold(all->str, -1);
    while (*words && strstr(folded, *words))
        words++;
    return !*words;
}

static bool needs_review(const struct item *item)
{
    return json_str(item->record, "changes") || g_strv_contains(CHOICES("failed", "lost"), item->state);
}

static enum section section_of(const struct item *item, GHashTable *busy_groups)
{
    if (item->is_job)
        return SECTION_JOBS;
    if (g_str_equal(item->state, "blocked"))
        return SECTION_BLOCKED;
    if (item->group)
        return g_hash_table_contains(busy_groups, item->group) ? SECTION_BUSY_GROUP : SECTION_IDLE_GROUP;
    return item_in_progress(item) ? SECTION_WORKING : needs_review(item) ? SECTION_TO_REVIEW : SECTION_ENDED;
}

static const char *heading_of(const struct item *item)
{
    static const char *const titles[] = {
        [SECTION_BLOCKED] = "Needs you", [SECTION_WORKING] = "Working", [SECTION_TO_REVIEW] = "To review",
        [SECTION_JOBS] = "Jobs",         [SECTION_ENDED] = "Ended",
    };
    return titles[item->section] ? titles[item->section] : item->group;
}

static int rank(const struct item *item)
{
    if (g_str_equal(item->state, "blocked") || item_in_progress(item))
        return g_str_equal(item->state, "queued");
    return needs_review(item) ? 2 : 3;
}

/* What goes on stands oldest first, so that new rows move none of it. What has ended stands newest first. */
static int compare(const void *left, const void *right)
{
    const struct item *a = *(struct item *const *)left, *b = *(struct item *const *)right;
    int order = (int)a->section - (int)b->section;
    order = order ? order : strcmp(heading_of(a), heading_of(b));
    order = order ? order : rank(a) - rank(b);
    if (!order && a->created_at != b->created_at)
        order = (a->created_at < b->created_at) == (rank(a) < 2) ? -1 : 1;
    return order ? order : strcmp(a->id, b->id);
}

static GPtrArray *sorted_items(struct model *model)
{
    g_autofree char *filter = g_utf8_casefold(model->filter, -1);
    g_auto(GStrv) words = g_strsplit(filter, " ", -1);
    g_autoptr(GHashTable) busy_groups = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *shown = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, model->items);
    for (struct item *item; g_hash_table_iter_next(&iterator, NULL, (void **)&item);) {
        if (item->group && item_in_progress(item))
            g_hash_table_add(busy_groups, (char *)item->group);
        if (matches(item, words))
            g_ptr_array_add(shown, item);
    }
    for (guint i = 0; i < shown->len; i++) {
        struct item *item = shown->pdata[i];
        item->section = section_of(item, busy_groups);
    }
    g_ptr_array_sort(shown, compare);
    return shown;
}

static struct row *row_at(const struct model *model, int index)
{
    return &g_array_index(model->rows, struct row, index);
}

static int find(const struct model *model, const char *id)
{
    for (int i = 0; id && i < (int)model->rows->len; i++)
        if (row_at(model, i)->item && g_str_equal(row_at(model, i)->item->id, id))
            return i;
    return -1;
}

/* Selects the item at `index`, or at a heading the next one in `direction`. */
static void settle(struct model *model, int index, int direction)
{
    index = CLAMP(index, 1, (int)model->rows->len - 1);
    model->cursor = row_at(model, index)->item ? index : index + direction;
    text_set(&model->chosen, row_at(model, model->cursor)->item->id);
}

void model_arrange(struct model *model)
{
    if (model->arranged)
        return;
    model->arranged = true;
    g_autoptr(GPtrArray) shown = sorted_items(model);
    g_array_set_size(model->rows, 0);
    model->headings = 0;
    for (int i = 0, heading = 0; i < (int)shown->len; i++) {
        struct item *item = shown->pdata[i], *before = i ? shown->pdata[i - 1] : NULL;
        if (!before || before->section != item->section ||
            !g_str_equal(heading_of(before), heading_of(item))) {
            heading = (int)model->rows->len;
            model->headings++;
            g_array_append_val(model->rows, (struct row){.heading = heading_of(item)});
        }
        row_at(model, heading)->count++;
        g_array_append_val(model->rows, (struct row){.item = item});
    }
    if (find(model, model->expected) >= 0) {
        text_set(&model->chosen, model->expected);
        text_set(&model->expected, NULL);
    }
    int found = find(model, model->chosen);
    if (!shown->len || !model->chosen)
        model->cursor = shown->len ? 1 : -1;
    else
        settle(model, found >= 0 ? found : model->cursor, 1);
}

struct item *model_selected(struct model *model)
{
    model_arrange(model);
    return model->cursor < 0 ? NULL : row_at(model, model->cursor)->item;
}

void model_expect(struct model *model, const char *id)
{
    text_set(&model->expected, id);
    model->arranged = false;
}

void model_hold(struct model *model)
{
    model_move(model, 0);
}

void model_unselect(struct model *model)
{
    text_set(&model->chosen, NULL);
    model->arranged = false;
}

void model_move(struct model *model, int rows)
{
    text_set(&model->expected, NULL);
    if (model_selected(model))
        settle(model, model->cursor + rows, rows < 0 ? -1 : 1);
}

int model_count(const struct model *model, const char *state)
{
    int count = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, model->items);
    for (struct item *item; g_hash_table_iter_next(&iterator, NULL, (void **)&item);)
        count += g_str_equal(item->state, state);
    return count;
}
