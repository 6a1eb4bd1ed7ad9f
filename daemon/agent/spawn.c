#include "daemon/agent/spawn.h"

#include "common/duration.h"
#include "common/file.h"
#include "common/limits.h"
#include "common/text.h"
#include "daemon/agent/environment.h"
#include "daemon/agent/prompts.h"
#include "daemon/agent/slots.h"
#include "daemon/agent/transcript.h"
#include "daemon/config/config.h"
#include "daemon/harness/registry.h"
#include "daemon/worktree/worktree.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    INHERITED_BYTES = 32768
};

char *spawn_compose(const char *prompt, const char *context, struct agent *inherit_from, GError **error)
{
    if (text_is_blank(prompt)) {
        fail(error, ERR_USAGE, "the prompt is empty");
        return NULL;
    }
    g_autoptr(GString) whole = g_string_new(NULL);
    if (inherit_from) {
        g_autofree char *log = agent_file(inherit_from, LOG_FILE);
        g_autofree char *recent = transcript_end(log, 0, INHERITED_BYTES);
        if (!text_is_blank(recent))
            g_string_printf(whole,
                            "For context, the end of the conversation of the agent that called you:\n\n"
                            "<conversation>\n%s\n</conversation>\n\n",
                            g_strchomp(recent));
    }
    if (!text_is_blank(context)) {
        g_string_append(whole, context);
        g_string_append(whole, g_str_has_suffix(context, "\n") ? "\n" : "\n\n");
    }
    if (g_string_append(whole, prompt)->len > LIMIT_PROMPT) {
        fail(error, ERR_LIMIT, "the prompt has %zu bytes, which is over the limit of %zu MiB", whole->len,
             LIMIT_PROMPT / MIB);
        return NULL;
    }
    return g_string_free(g_steal_pointer(&whole), FALSE);
}

static void remove_files(struct agent *agent)
{
    g_autofree char *role = agent_file(agent, ROLE_FILE), *log = agent_file(agent, LOG_FILE);
    environment_remove(agent->rec.id);
    unlink(role);
    unlink(log);
    rmdir(agent->dir);
}

static bool write_files(struct agent *agent, const struct plan *plan, GError **error)
{
    if (g_mkdir_with_parents(agent->dir, 0700) < 0)
        return fail_errno(error, "cannot make %s", agent->dir);
    g_autofree char *role = agent_file(agent, ROLE_FILE);
    bool has_role = !text_is_blank(plan->instructions) && agent->harness->role != ROLE_NONE;
    return (!has_role || file_write(role, plan->instructions, -1, error)) &&
           environment_save(agent->rec.id, plan->env, error);
}

struct agent *spawn_agent(const struct spawn *spawn, GError **error)
{
    json_object *spec = spawn->plan->spec;
    int64_t depth = spawn->parent ? spawn->parent->rec.depth + 1 : 1, limit = json_int(config(), "max_depth");
    if (spawn->parent && limit && depth > limit) {
        fail(error, ERR_LIMIT, "agents may be nested %" PRId64 " deep (max_depth), and %.8s is at that depth",
             limit, spawn->parent->rec.id);
        return NULL;
    }
    struct record record = {
        .serial = store_get_int("SELECT max(serial) FROM agents", "") + 1,
        .id = g_strdup(spawn->placement->id),
        .name = g_strdup(json_str(spec, "name")),
        .description = g_strdup(json_str(spec, "description")),
        .role = g_strdup(json_str(spec, "role")),
        .harness = g_strdup(json_str(spec, "harness")),
        .model = g_strdup(json_str(spec, "model")),
        .group = g_strdup(json_str(spec, "group")),
        .parent = spawn->parent ? g_strdup(spawn->parent->rec.id) : NULL,
        .cwd = g_strdup(spawn->placement->cwd),
        .worktree = g_strdup(json_str(spawn->placement->tree, "path")),
        .branch = g_strdup(json_str(spawn->placement->tree, "branch")),
        .depth = depth,
        .created_at = now_ms(),
        .spec = json_object_get(spec),
        .after = json_object_get(spawn->after),
    };
    g_autoptr(agent_t) agent = agent_new(&record, harness_of(spec));
    if (!write_files(agent, spawn->plan, error)) {
        remove_files(agent);
        return NULL;
    }
    if (record.worktree && !json_flag(spec, "guest"))
        worktree_save(spawn->placement->tree);
    prompts_add(agent, spawn->prompt);
    slots_step(agent);
    return g_steal_pointer(&agent);
}

bool spawn_commit(struct agent *agent, GError **error)
{
    if (agent_commit(agent, error))
        return true;
    remove_files(agent);
    return false;
}
