#include "daemon/config/settings.h"

#include "daemon/config/document.h"

static const char *const permission_modes[] = {"read-only", "ask", "edit", "bypass", NULL};

int permission_rank(const char *mode)
{
    for (int rank = 0; permission_modes[rank]; rank++)
        if (g_strcmp0(permission_modes[rank], mode) == 0)
            return rank;
    return -1;
}

const struct field general_settings[] = {
    {"thinking", FIELD_STRING, "How hard the model reasons", 0,
     CHOICES("off", "low", "medium", "high", "xhigh")},
    {"permissions", FIELD_STRING,
     "What the agent may do without asking; the program's own setting by default", 0, permission_modes},
    {"max_turns", FIELD_INT, "The most model responses for one prompt; 0 is no limit"},
    {"timeout", FIELD_DURATION, "The most working time for one prompt; 0 is no limit"},
    {"restart", FIELD_STRING, "After which exits the program is started again; transient by default", 0,
     CHOICES("permanent", "transient", "temporary")},
    {"backend", FIELD_STRING, "Whether the program runs in a tmux window (the default) or without a terminal",
     0, CHOICES("tmux", "spawn")},
    {"on_blocked", FIELD_STRING, "What happens when the agent needs a person; wait by default", 0,
     CHOICES("wait", "deny", "fail")},
    {0},
};

const struct field harness_settings[] = {
    {"model", FIELD_STRING, "The model, as the program names it"},
    {"provider", FIELD_STRING, "The model's provider, as the program names it"},
    {"", FIELD_INCLUDE, .members = general_settings},
    {"env", FIELD_ENV, "Variables to set for the program, as NAME=value"},
    {"stop_keys", FIELD_STRINGS, "The tmux keys that interrupt the program", FIELD_COMMAS},
    {"extensions", FIELD_STRINGS, "Files that the program loads as extensions", FIELD_COMMAS},
    {"config_dir", FIELD_PATH, "A directory of the program's own settings, skills and the like"},
    {"config_mode", FIELD_STRING,
     "Whether config_dir is laid over the usual one (the default) or replaces it", 0,
     CHOICES("layer", "replace")},
    {0},
};

const struct field role_settings[] = {
    {"name", FIELD_STRING, "A name to use as a REF; the prompt's first words by default"},
    {"description", FIELD_STRING, "One line about the work; the start of the prompt by default"},
    {"harness", FIELD_STRING, "The coding program; the first one installed by default"},
    {"", FIELD_INCLUDE, .members = harness_settings},
    {"tools", FIELD_STRINGS, "The only tools that the agent has", FIELD_COMMAS},
    {"disallowed_tools", FIELD_STRINGS, "Tools that the agent does not have", FIELD_COMMAS},
    {"worktree", FIELD_BOOL, "Whether the agent works in a git worktree of its own"},
    {"branch", FIELD_STRING, "Keep the worktree, on this branch"},
    {"base", FIELD_STRING, "The revision that the worktree starts from; HEAD by default"},
    {"dirty", FIELD_BOOL, "Include uncommitted files in the worktree"},
    {"inherit_context", FIELD_BOOL, "Put the tail of the calling agent's conversation before the prompt"},
    {"group", FIELD_STRING, "A name by which several agents are listed, awaited and stopped together"},
    {"trust", FIELD_BOOL, "Tell the program that its directory is trusted"},
    {0},
};

const struct field setting_fields[] = {
    {"", FIELD_INCLUDE, .members = role_settings},
    {"after", FIELD_STRINGS, "Start once these agents or jobs have succeeded"},
    {"in", FIELD_STRING, "Work in this agent's directory or worktree"},
    {0},
};
