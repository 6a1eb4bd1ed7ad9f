#include "daemon/agent/evidence.h"

#include "common/duration.h"
#include "common/file.h"
#include "common/journal.h"
#include "common/runner.h"
#include "common/text.h"
#include "daemon/agent/follower.h"
#include "daemon/agent/launch.h"
#include "daemon/agent/reports.h"
#include "daemon/agent/transcript.h"
#include "daemon/os/log.h"
#include "daemon/os/watch.h"

enum {
    SLICE_BYTES = 128 * 1024,
    PROBE_MS = 1000,
    SLOW_POLL_MS = 5000,
    BLIND_POLL_MS = 50, /* without inotify */
    BLIND_IDLE_POLL_MS = 500,
};

enum watched {
    WATCH_LOCK,
    WATCH_JOURNAL,
    WATCH_OUTPUT,
    WATCH_SESSION,
    WATCH_PROBE,
    WATCHES
};

struct evidence {
    struct follower journal, session;
    struct {
        char *path;
        struct watch *watch;
    } watches[WATCHES];
};

static struct evidence *evidence_of(struct agent *agent)
{
    if (!agent->evidence)
        agent->evidence = g_new0(struct evidence, 1);
    return agent->evidence;
}

void evidence_rewind(struct agent *agent)
{
    if (agent->evidence) {
        follower_clear(&agent->evidence->journal);
        follower_clear(&agent->evidence->session);
    }
}

void evidence_close(struct agent *agent)
{
    evidence_rewind(agent);
    for (size_t i = 0; agent->evidence && i < WATCHES; i++) {
        watch_free(agent->evidence->watches[i].watch);
        g_free(agent->evidence->watches[i].path);
    }
    g_clear_pointer(&agent->evidence, g_free);
}

static const char *session_path(const struct agent *agent)
{
    return agent->harness->on_line ? agent->rec.session_file : NULL;
}

/* Fixes how far to read, at one instant for both files, so that neither runs ahead of the other. */
static void measure(struct agent *agent, struct follower *journal, struct follower *session)
{
    int64_t journal_size = file_size(journal->path), session_size = -1;
    for (int tries = 0; session->path && tries < 4; tries++) {
        int64_t before = journal_size;
        session_size = file_size(session->path);
        if ((journal_size = file_size(journal->path)) == before)
            break;
    }
    if (!follower_set_size(journal, journal_size))
        transcript_warn(agent, "%s was truncated; following it from its new end", journal->path);
    if (!follower_set_size(session, session_size))
        transcript_warn(agent, "%s was truncated; following it from its new end", session->path);
}

static bool comes_first(json_object *line, json_object *record)
{
    return line && (!record || instant_parse(json_str(line, "timestamp")) <= json_int(record, "time"));
}

static bool merge(struct agent *agent, struct follower *journal, struct follower *session, GError **error)
{
    int64_t budget = SLICE_BYTES;
    while (g_strcmp0(session->path, session_path(agent)) == 0 && follower_peek(journal, &budget, error) &&
           follower_peek(session, &budget, error)) {
        if (!journal->next && !session->next)
            return true;
        bool is_line = comes_first(session->next, journal->next);
        g_autoptr(json_object) item = follower_take(is_line ? session : journal);
        if (is_line)
            agent->harness->on_line(agent_session(agent), item);
        else if (json_int(item, "launch") == agent->rec.launch)
            reports_from_journal(agent, item);
    }
    return false;
}

static bool read_files(struct agent *agent, GError **error)
{
    struct record *rec = &agent->rec;
    struct follower *journal = &evidence_of(agent)->journal, *session = &agent->evidence->session;
    if (!journal->path) {
        g_autofree char *path = agent_file(agent, JOURNAL_FILE);
        follower_start(journal, path, rec->journal_offset, NULL);
    }
    if (g_strcmp0(session->path, session_path(agent)) != 0)
        follower_start(session, session_path(agent), rec->session_offset, agent->harness->line_marks);

    measure(agent, journal, session);
    bool caught_up = merge(agent, journal, session, error);
    rec->journal_offset = journal->offset;
    if (session->path && g_strcmp0(session->path, rec->session_file) == 0)
        rec->session_offset = session->offset;
    for (struct follower *file = journal; file; file = file == journal ? session : NULL) {
        if (file->damaged)
            transcript_warn(agent, "%s has a line that is not JSON or is over 64 MiB; skipping it",
                            file->path);
        file->damaged = 0;
    }
    return caught_up;
}

bool evidence_read(struct agent *agent)
{
    struct record *rec = &agent->rec;
    if (rec->stage == STAGE_CLOSED)
        return true;
    /* Asked before reading: a runner that was gone by then has written all that it ever will. */
    bool gone = rec->stage != STAGE_EXITED && launch_is_gone(agent);
    g_autoptr(GError) error = NULL;
    if (!read_files(agent, &error)) {
        if (error)
            log_error("%s", error->message);
        agent->wake_at = error ? now_ms() + SECOND : 0;
        return false;
    }
    if (gone && rec->stage != STAGE_EXITED) {
        g_autoptr(json_object) exit = json_object_new_object();
        json_set_str(exit, "event", "exit");
        json_set_str(exit, "cause", rec->stage == STAGE_OPENING ? "unstarted" : "vanished");
        reports_from_journal(agent, exit);
    }
    if (rec->stage == STAGE_RUNNING && agent->harness->probe)
        agent->harness->probe(agent_session(agent));
    if (rec->stage == STAGE_EXITED && agent->harness->on_exit)
        agent->harness->on_exit(agent_session(agent));
    return true;
}

/* Returns whether changes to `path` are covered. */
static bool watch(struct agent *agent, enum watched which, const char *path, uint32_t mask)
{
    __auto_type slot = &evidence_of(agent)->watches[which];
    if (g_strcmp0(slot->path, path) != 0) {
        g_clear_pointer(&slot->watch, watch_free);
        text_set(&slot->path, path);
    }
    if (path && !slot->watch && (slot->watch = watch_new(path, mask, agent->wake)) && file_size(path) >= 0)
        agent->wake_at = 0; /* it may have changed before the watch began */
    return !path || slot->watch;
}

void evidence_watch(struct agent *agent)
{
    struct record *rec = &agent->rec;
    if (rec->stage == STAGE_CLOSED) {
        evidence_close(agent);
        return;
    }
    g_autofree char *lock = agent_file(agent, RUNNER_LOCK_FILE), *journal = agent_file(agent, JOURNAL_FILE);
    g_autofree char *output =
        agent->harness->ends_on_exit && agent->log_followers ? agent_file(agent, LOG_FILE) : NULL;
    bool busy = rec->phase != PHASE_IDLE || rec->stage != STAGE_RUNNING || rec->closing;
    bool own = watch(agent, WATCH_LOCK, lock, IN_CLOSE_WRITE);
    own &= watch(agent, WATCH_JOURNAL, journal, IN_MODIFY);
    own &= watch(agent, WATCH_OUTPUT, output, IN_MODIFY);
    bool others = watch(agent, WATCH_SESSION, session_path(agent), IN_MODIFY | IN_MOVED_TO);
    others &= watch(agent, WATCH_PROBE, rec->watch_file, IN_CLOSE_WRITE | IN_MOVED_TO | IN_DELETE);

    if (busy && !(own && others))
        agent_due(agent, now_ms() + BLIND_POLL_MS);
    else if (busy)
        agent_due(agent, now_ms() + (agent->harness->probe ? PROBE_MS : SLOW_POLL_MS));
    else if (!own)
        agent_due(agent, now_ms() + BLIND_IDLE_POLL_MS);
}
