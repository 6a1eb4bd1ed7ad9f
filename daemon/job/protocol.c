#include "daemon/job/protocol.h"

#include "common/duration.h"
#include "common/limits.h"
#include "common/tail.h"
#include "common/text.h"
#include "daemon/job/id.h"

#include <inttypes.h>
#include <string.h>

/* The build makes these from scripts/. */
extern const char script_identity[], script_requests[], script_wrapper[];

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

enum {
    LABEL_COMMAND = 200, /* characters of the command in a listing */
    STATUS_BYTES = 4096,
    STATUS_LINES = 10,
};

static void add_word(GString *line, const char *word)
{
    bool plain = *word && !word[strspn(word, NAME_CHARACTERS "-+=%@:,./")];
    g_autofree char *quoted = plain ? NULL : g_shell_quote(word);
    g_string_append(g_string_append(line, line->len ? " " : ""), plain ? word : quoted);
}

char *request_greet(const char *home)
{
    g_autofree char *wrapper = g_strconcat(script_identity, script_wrapper, NULL);
    GString *request = g_string_new(NULL);
    g_string_printf(request, "%s%sgreet%s", script_identity, script_requests, home ? "" : " \"$HOME\"");
    if (home)
        add_word(request, home);
    add_word(request, wrapper);
    return g_string_free(request, FALSE);
}

char *request_check_sudo(bool starting, const char *password)
{
    GString *request = g_string_new(starting ? "check_sudo 1" : "check_sudo 0");
    if (password)
        add_word(request, password);
    return g_string_free(request, FALSE);
}

/* The one line that a listing reads. The shell looks for "cut" at its start. */
static json_object *make_label(const struct job_spec *spec, const char *command)
{
    json_object *label = json_object_new_object();
    bool cut = strlen(command) > LABEL_COMMAND || !g_utf8_validate(command, -1, NULL);
    g_autofree char *summary = cut ? text_summary(command, LABEL_COMMAND) : NULL;
    g_autofree char *cwd = spec->cwd ? g_utf8_make_valid(spec->cwd, -1) : NULL;
    if (cut)
        json_set_bool(label, "cut", true);
    json_set_str(label, "command", cut ? summary : command);
    if (spec->name)
        json_set_str(label, "name", spec->name);
    if (cwd)
        json_set_str(label, "cwd", cwd);
    return label;
}

static bool check_spec(const struct job_spec *spec, const GString *command, GError **error)
{
    if (!spec->argv[0] || text_is_blank(spec->argv[0]))
        return fail(error, ERR_USAGE, "the command is empty");
    if (command->len > LIMIT_PROMPT)
        return fail(error, ERR_LIMIT, "the command is longer than %zu MiB", LIMIT_PROMPT / MIB);
    if (spec->name &&
        (text_is_blank(spec->name) || strlen(spec->name) > 64 || strpbrk(spec->name, ":\n\t\033")))
        return fail(error, ERR_USAGE, "a job's name has 1 to 64 bytes, on one line and without a colon");
    for (char **pair = spec->env; pair && *pair; pair++) {
        size_t length = strspn(*pair, NAME_CHARACTERS);
        if (!length || g_ascii_isdigit(**pair) || (*pair)[length] != '=')
            return fail(error, ERR_USAGE, "a shell cannot set \"%.*s\"; use letters, digits and underscores",
                        (int)strcspn(*pair, "="), *pair);
        if (g_str_has_prefix(*pair, "_j_"))
            return fail(error, ERR_USAGE, "variables that start with _j_ are reserved; rename \"%.*s\"",
                        (int)length, *pair);
    }
    return true;
}

char *request_start(const struct job_spec *spec, GError **error)
{
    bool is_line = g_strv_length(spec->argv) == 1;
    g_autoptr(GString) command = g_string_new(is_line ? spec->argv[0] : NULL);
    for (char **word = spec->argv; !is_line && *word; word++)
        add_word(command, *word);
    if (!check_spec(spec, command, error))
        return NULL;

    const char *cwd = spec->cwd ? spec->cwd : "";
    if (cwd[0] == '~' && (!cwd[1] || cwd[1] == '/'))
        cwd += 1 + strspn(cwd + 1, "/");
    g_autoptr(json_object) label = make_label(spec, command->str);
    GString *request = g_string_new("job_start");
    add_word(request, spec->id);
    add_word(request, json_text(label));
    add_word(request, command->str);
    add_word(request, is_line ? "" : "exec ");
    add_word(request, cwd);
    g_string_append_printf(request, " %zu %d", job_id_is_exec(spec->id) ? LIMIT_TAIL : 0, spec->login_path);
    for (char **pair = spec->env; pair && *pair; pair++)
        add_word(request, *pair);
    return g_string_free(request, FALSE);
}

char *request_state(const char *id)
{
    return g_strdup_printf("job_state %s", id);
}

char *request_status(const char *id)
{
    return g_strdup_printf("job_status %s %d", id, STATUS_BYTES);
}

char *request_read(const char *id, int64_t from, size_t length, size_t window)
{
    return g_strdup_printf("job_read %s %" PRId64 " %zu %zu", id, from, length, window);
}

char *request_watch(const char *id)
{
    return g_strdup_printf("job_watch %s", id);
}

char *request_stop(const char *id, const char *signal)
{
    return g_strdup_printf("job_stop %s %s", id, signal);
}

char *request_remove(const char *id, bool force)
{
    return g_strdup_printf("job_remove %s %d", id, force);
}

char *request_list(bool sudo, int64_t retention, bool remove)
{
    return g_strdup_printf("job_list %d %" PRId64 " %d", sudo, (retention + SECOND - 1) / SECOND, remove);
}

/* Cuts the next word off `*line`. */
static const char *next_word(char **line)
{
    char *word = *line + strspn(*line, " ");
    *line = word + strcspn(word, " ");
    if (**line)
        *(*line)++ = '\0';
    return word;
}

/* -1 for anything else. */
static int64_t next_number(char **line)
{
    gint64 number;
    return g_ascii_string_to_signed(next_word(line), 10, 0, JSON_LARGEST, &number, NULL) ? number : -1;
}

static void set_number(json_object *job, const char *key, int64_t number)
{
    json_set(job, key, number < 0 ? NULL : json_object_new_int64(number));
}

static void set_text(json_object *job, const char *key, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    json_set_str(job, key, valid);
}

/* ID STATE PID CODE END LABEL. A foreign job has its node in place of the code. */
static void parse_job(const char *host, char *line, struct host_answer *answer)
{
    static const char *const states[] = {"running", "finished", "lost", "missing", "foreign", NULL};
    const char *id = next_word(&line), *state = next_word(&line);
    if (!job_id_check(id, NULL) || !g_strv_contains(states, state))
        return;
    json_object *job = answer->job = job_identity(host, id);
    json_set(answer->jobs, id, job);
    json_set_str(job, "state", state);
    set_number(job, "pid", next_number(&line));
    if (g_str_equal(state, "foreign"))
        set_text(job, "node", next_word(&line));
    else
        set_number(job, "exit_code", next_number(&line));
    bool exists = !g_str_equal(state, "missing");
    set_number(job, "started_at", exists && job_id_time(id) ? job_id_time(id) : -1);
    set_number(job, "ended_at", next_number(&line) * SECOND);
    set_number(job, "output_size", exists ? 0 : -1);
    g_autoptr(json_object) label = json_parse(line, strlen(line), 2, NULL);
    set_text(job, "name", json_str(label, "name"));
    set_text(job, "command", json_str(label, "command"));
    set_text(job, "cwd", json_str(label, "cwd"));
}

/* The rest of a line of `ls -ln`: LINKS OWNER GROUP SIZE DATE... ./ID/output */
static void parse_size(char *line, struct host_answer *answer)
{
    for (int i = 0; i < 3; i++)
        next_word(&line);
    int64_t size = next_number(&line);
    char *id = strstr(line, " ./"), *file = id ? strchr(id += 3, '/') : NULL;
    if (!file || !g_str_equal(file, "/output"))
        return;
    *file = '\0';
    if (json_get(answer->jobs, id))
        set_number(json_get(answer->jobs, id), "output_size", size);
}

/* SIZE START FIRST, where FIRST is the offset of the first byte that was sent. */
static void parse_range(char *line, struct host_answer *answer)
{
    int64_t size = next_number(&line), start = next_number(&line), first = next_number(&line);
    if (!answer->job || size < 0 || first < 0 || start < first)
        return;
    size_t before = MIN((size_t)(start - first), answer->length);
    answer->size = size;
    answer->start = start;
    answer->bytes += before;
    answer->length = MIN(answer->length - before, (size_t)MAX(size - start, 0));
    if (!json_is(answer->job, "state", "missing"))
        set_number(answer->job, "output_size", size);
}

/* SIZE, after the end of the output. */
static void parse_end(char *line, struct host_answer *answer)
{
    if (!answer->job)
        return;
    set_number(answer->job, "output_size", next_number(&line));
    int64_t lines = STATUS_LINES;
    size_t start = answer->length ? tail_find_lines(answer->bytes, answer->length - 1, &lines) : 0;
    g_auto(tail_page_t) page = {0};
    tail_decode(answer->bytes + start, answer->length - start, 0, 0, (int64_t)(answer->length - start),
                !json_is(answer->job, "state", "running"), &page);
    json_set_str(answer->job, "output_tail", page.text->str);
}

static void parse_record(const char *host, char *line, struct host_answer *answer)
{
    const char *kind = next_word(&line);
    if (g_str_equal(kind, "job"))
        parse_job(host, line, answer);
    else if (g_str_has_prefix(kind, "-r"))
        parse_size(line, answer);
    else if (g_str_equal(kind, "size"))
        parse_end(line, answer);
    else if (g_str_equal(kind, "range"))
        parse_range(line, answer);
    else if (g_str_equal(kind, "expired") && json_get(answer->jobs, line))
        json_object_array_add(answer->expired, json_object_new_string(line));
    else if (g_str_equal(kind, "sudo"))
        text_set(&answer->sudo, line);
    else if (g_str_equal(kind, "signalled"))
        answer->signalled = true;
}

static void parse_records(const char *host, const char *from, const char *to, struct host_answer *answer)
{
    g_autofree char *records = g_strndup(from, (size_t)(to - from));
    for (char *rest = records; rest;)
        parse_record(host, strsep(&rest, "\n"), answer);
}

void host_answer_parse(const char *host, const char *reply, size_t length, struct host_answer *answer)
{
    /* The NULs before the command, the bytes and the last record. Only the bytes can hold more. */
    const char *end = reply + length, *command = memchr(reply, '\0', length);
    const char *bytes = command ? memchr(command + 1, '\0', (size_t)(end - command - 1)) : NULL;
    const char *last = bytes ? memrchr(bytes + 1, '\0', (size_t)(end - bytes - 1)) : NULL;
    *answer = (struct host_answer){
        .jobs = json_object_new_object(), .expired = json_object_new_array(), .size = -1, .bytes = end};
    parse_records(host, reply, command ? command : end, answer);
    if (!answer->job || !last)
        return;
    if (command[1])
        set_text(answer->job, "command", command + 1);
    answer->bytes = bytes + 1;
    answer->length = (size_t)(last - answer->bytes);
    parse_records(host, last + 1, end, answer);
}

void host_answer_clear(struct host_answer *answer)
{
    json_object_put(answer->jobs);
    json_object_put(answer->expired);
    g_free(answer->sudo);
}

char *host_refusal_parse(const char *reply, size_t length)
{
    const char *nul = memrchr(reply, '\0', length), *start = nul ? nul + 1 : reply;
    g_autofree char *lines = g_strndup(start, (size_t)(reply + length - start));
    g_autoptr(GString) message = g_string_new(NULL);
    for (char *rest = lines; rest;) {
        const char *line = strsep(&rest, "\n");
        if (!g_str_has_prefix(line, "job ") && !g_str_equal(line, "signalled"))
            g_string_append_printf(message, "%s\n", line);
    }
    return text_summary(message->str, 400);
}
