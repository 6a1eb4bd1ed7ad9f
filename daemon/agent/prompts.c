#include "daemon/agent/prompts.h"

#include "common/limits.h"
#include "common/tail.h"
#include "common/text.h"
#include "daemon/agent/requests.h"
#include "daemon/agent/transcript.h"

#include <inttypes.h>
#include <string.h>

enum {
    MESSAGE_BYTES = 8192
};

static void make_current(struct agent *agent, int64_t number, enum phase phase)
{
    struct record *rec = &agent->rec;
    rec->prompt = number;
    rec->phase = phase;
    rec->delivered = store_get_int("SELECT delivered FROM prompts WHERE agent = ? AND number = ?", "ii",
                                   rec->serial, number);
    rec->prompt_turns = rec->worked_ms = rec->working_since = 0;
    agent_note(agent, NULL, NULL);
}

static void count_queue(struct agent *agent)
{
    agent->rec.prompts_queued =
        store_get_int("SELECT count(*) FROM prompts WHERE agent = ? AND state = 'queued' AND number != ?",
                      "ii", agent->rec.serial, agent->rec.prompt);
}

static void take_next(struct agent *agent)
{
    int64_t next = store_get_int("SELECT min(number) FROM prompts WHERE agent = ? AND state = 'queued'", "i",
                                 agent->rec.serial);
    if (next)
        make_current(agent, next, PHASE_QUEUED);
    count_queue(agent);
}

static void store_text_of(struct agent *agent, int64_t number, bool is_answer, const char *text)
{
    if (text)
        store_write("INSERT OR REPLACE INTO texts VALUES (?, ?, ?, ?)", "iids", agent->rec.serial, number,
                    is_answer, text);
}

static int64_t insert(struct agent *agent, const char *text)
{
    int64_t number = ++agent->rec.last_prompt;
    store_write("INSERT INTO prompts (agent, number, state) VALUES (?, ?, 'queued')", "ii", agent->rec.serial,
                number);
    store_text_of(agent, number, false, text);
    return number;
}

int64_t prompts_add(struct agent *agent, const char *text)
{
    int64_t number = insert(agent, text);
    if (agent->rec.phase == PHASE_IDLE)
        make_current(agent, number, PHASE_QUEUED);
    else
        agent->rec.prompts_queued++;
    return number;
}

static void store_current(struct agent *agent, enum state state)
{
    struct record *rec = &agent->rec;
    store_write(
        "UPDATE prompts SET state = ?, reason = ?, message = ?, delivered = ? WHERE agent = ? AND number = ?",
        "sssiii", state_names[state], rec->reason, rec->message, rec->delivered, rec->serial, rec->prompt);
}

void prompts_adopt(struct agent *agent, const char *text)
{
    if (agent->rec.phase != PHASE_IDLE)
        store_current(agent, STATE_QUEUED);
    make_current(agent, insert(agent, text ? text : ""), PHASE_WORKING);
    count_queue(agent);
}

void prompts_revive(struct agent *agent)
{
    store_write("UPDATE prompts SET state = 'queued', reason = NULL, message = NULL"
                " WHERE agent = ? AND state = 'lost' AND (number >= ? OR NOT delivered AND number >"
                " (SELECT coalesce(max(number), 0) FROM prompts WHERE agent = ?1 AND state != 'lost'))",
                "ii", agent->rec.serial, agent->rec.prompt);
    take_next(agent);
}

char *prompts_text(struct agent *agent)
{
    return store_get_text("SELECT text FROM texts WHERE agent = ? AND number = ? AND is_answer = 0", "ii",
                          agent->rec.serial, agent->rec.prompt);
}

void prompts_keep_text(struct agent *agent, const char *text)
{
    size_t length = strlen(text);
    g_autoptr(GString) answer = g_string_new(NULL);
    g_auto(tail_page_t) page = {.more = true};
    for (int64_t from = 0; page.more; from = page.cursor) {
        int64_t start = tail_start(from, (int64_t)length);
        tail_page_clear(&page);
        tail_decode(text + start, MIN(length - (size_t)start, LIMIT_PAGE), from, start, (int64_t)length, true,
                    &page);
        g_string_append_len(answer, page.text->str, (gssize)page.text->len);
    }
    store_text_of(agent, agent->rec.prompt, true, answer->str);
}

static void cancel_queue(struct agent *agent, enum state state, int64_t keep_from)
{
    struct record *rec = &agent->rec;
    g_autofree char *message = state == STATE_DONE
                                   ? g_strdup("cancelled by an interrupt")
                                   : g_strdup_printf("cancelled, since prompt %" PRId64 " ended as %s",
                                                     rec->prompt, state_names[state]);
    store_write("UPDATE prompts SET state = ?, reason = 'cancelled', message = ?"
                " WHERE agent = ? AND state = 'queued' AND number < ?",
                "ssii", state_names[state == STATE_DONE ? STATE_STOPPED : state], message, rec->serial,
                keep_from ? keep_from : INT64_MAX);
    int64_t before = rec->prompts_queued;
    count_queue(agent);
    if (before > rec->prompts_queued) {
        g_autofree char *note =
            g_strdup_printf("%s%s%" PRId64 " queued behind it cancelled", rec->message ? rec->message : "",
                            rec->message ? "\n" : "", before - rec->prompts_queued);
        text_set(&rec->message, note);
    }
}

void prompts_end(struct agent *agent, enum state state, const char *reason, const char *message)
{
    struct record *rec = &agent->rec;
    g_assert(rec->phase != PHASE_IDLE && state_is_final(state));
    g_autoptr(json_object) ending = g_steal_pointer(&rec->ending);
    g_autofree char *plain =
        text_is_blank(message) ? NULL : text_plain(message, (gssize)strnlen(message, MESSAGE_BYTES));
    agent_note(agent, reason, plain ? g_strchomp(plain) : NULL);

    if (agent->harness->ends_on_exit && rec->phase == PHASE_WORKING) {
        g_autofree char *output = transcript_output(agent);
        store_text_of(agent, rec->prompt, true, output);
    } else if (state != STATE_DONE) {
        transcript_add(agent, state_names[state], rec->message ? rec->message : reason);
    }
    store_current(agent, state);
    /* An interrupt that came too late for this prompt still holds for the queue. */
    if ((state != STATE_DONE || json_is(ending, "state", "stopped")) && rec->prompts_queued)
        cancel_queue(agent, state, json_int(ending, "keep_from"));

    requests_withdraw(agent, NULL);
    g_clear_pointer(&rec->tool, g_free);
    rec->phase = PHASE_IDLE;
    rec->state = state;
    rec->held_at = 0;
    agent_publish(agent);
    if (rec->prompts_queued) {
        take_next(agent);
        agent->wake_at = 0;
    }
}

bool prompts_outcome(struct agent *agent, int64_t number, struct outcome *outcome, GError **error)
{
    const struct record *rec = &agent->rec;
    if (!number)
        number = rec->last_prompt;
    if (number == rec->prompt) {
        *outcome = (struct outcome){number, (enum state)rec->state, g_strdup(rec->reason),
                                    g_strdup(rec->message), rec->delivered};
        return true;
    }
    g_autoptr(store_rows) row =
        store_query("SELECT state, reason, message, delivered FROM prompts WHERE agent = ? AND number = ?",
                    "ii", rec->serial, number);
    if (!store_next(row))
        return fail(error, ERR_NOT_FOUND, "%.8s has no prompt %" PRId64 "; its latest is %" PRId64, rec->id,
                    number, rec->last_prompt);
    *outcome = (struct outcome){number, state_from_name(store_text(row, 0)), g_strdup(store_text(row, 1)),
                                g_strdup(store_text(row, 2)), store_int(row, 3)};
    /* What holds up the current prompt holds up this one too. */
    if (outcome->state == STATE_QUEUED && rec->state == STATE_BLOCKED) {
        outcome->state = STATE_BLOCKED;
        text_set(&outcome->reason, rec->reason);
        text_set(&outcome->message, rec->message);
    }
    return true;
}

void outcome_clear(struct outcome *outcome)
{
    g_free(outcome->reason);
    g_free(outcome->message);
}

char *prompts_answer(struct agent *agent, int64_t number, size_t size, int64_t *cursor, bool *more)
{
    int64_t row = store_get_int("SELECT rowid FROM texts WHERE agent = ? AND number = ? AND is_answer = 1",
                                "ii", agent->rec.serial, number);
    /* One byte more tells whether there is another page, and whether a character is cut. */
    g_autoptr(GString) page = row ? store_read_part("texts", "text", row, *cursor, size + 1) : NULL;
    *more = page && page->len > size;
    if (!page)
        return NULL;
    size_t end = MIN(page->len, size);
    while (end && (page->str[end] & 0xc0) == 0x80)
        end--;
    *cursor += (int64_t)end;
    /* It was stored as UTF-8, but a client's cursor may point into a character. */
    size_t start = 0;
    while (start < end && (page->str[start] & 0xc0) == 0x80)
        start++;
    return g_string_free(g_string_erase(g_string_truncate(g_steal_pointer(&page), end), 0, (gssize)start),
                         FALSE);
}
