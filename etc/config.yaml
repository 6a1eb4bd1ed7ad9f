# An example of ~/.config/subagentd/config.yaml. Every key is optional.
# After a change, run `subagentctl reload`.

# These are the defaults.
max_agents: 8 # working at once; the rest queue. 0 is no limit
max_depth: 3 # how deep agents may nest by spawning agents
linger: 10m # how long a finished agent's program stays open
retention: 7d # how long finished agents and jobs are kept

# Defaults for a spawn. A role or a flag beats them.
# harness: claude # otherwise the first installed of claude, codex, pi, opencode, gemini
# permissions: edit # otherwise the program's own setting
# timeout: 2h

# notify: [notify-send, "{name}", "{state}"]

# harnesses:
#   claude: {model: sonnet}
#   codex: {command: [/opt/bin/codex], thinking: high, stop_keys: [Escape]}

# What a fresh worktree of a repository needs.
# repos:
#   ~/src/app: {copy: [.env], setup: npm ci}

# ssh_config: ~/.ssh/config

# How long a host may stay silent before its link is given up.
# ssh_timeout: 15s
