/* What the dashboard lists: agents and jobs in sections, the filter and the selection. No I/O. */
#pragma once

#include "common/json.h"

/* In the order of the list. */
enum section {
    SECTION_BLOCKED,
    SECTION_BUSY_GROUP,
    SECTION_WORKING,
    SECTION_TO_REVIEW,
    SECTION_JOBS,
    SECTION_IDLE_GROUP,
    SECTION_ENDED,
};

/* The strings belong to `record`. */
struct item {
    json_object *record;
    const char *id; /* a job's is HOST:ID */
    const char *state, *group;
    bool is_job;
    int64_t created_at;
    int64_t revision; /* differs after each change */
    enum section section;
};

/* An item, or else the heading of those that follow. */
struct row {
    struct item *item;
    const char *heading;
    int count;
};

/* `rows`, `cursor` and the items' sections are valid from model_arrange until the next change. */
struct model {
    GHashTable *items;
    GArray *rows;
    int headings;
    char *filter;
    char *chosen; /* the selection stays on this id as rows move; without one it is the first row */
    char *expected;
    int cursor; /* the selected row, or -1 */
    int64_t revision;
    bool arranged;
};

void model_init(struct model *model);
void model_clear(struct model *model);

/* Each takes records as agent.list, job.list and events have them. */
void model_replace(struct model *model, json_object *agents, json_object *jobs);
void model_apply(struct model *model, json_object *event);
/* Keeps the items that hold every word, in any letter case. */
void model_filter(struct model *model, const char *words);
void model_arrange(struct model *model);

struct item *model_selected(struct model *model);
/* Selects it now, or else when it comes. */
void model_expect(struct model *model, const char *id);
/* Keeps the selection on the item that has it. */
void model_hold(struct model *model);
void model_unselect(struct model *model);
void model_move(struct model *model, int rows);
/* Of all items, whatever the filter. */
int model_count(const struct model *model, const char *state);

bool item_in_progress(const struct item *item);
/* Its name, or for a job without one its command. */
const char *item_name(const struct item *item);
