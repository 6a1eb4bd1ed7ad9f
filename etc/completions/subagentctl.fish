# fish completion for subagentctl, which works out the candidates itself.

function __subagentctl_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l token (commandline --current-token --cut-at-cursor)
    set -l typed (string unescape -- "$token")
    set -l program (string replace -r '^~/' $HOME/ -- $words[1])
    set -e words[1]
    set -l lines ($program __complete $words "$typed" 2>/dev/null)
    set -l lead (string match -r -- '^--[^=]*=' "$token")
    set -l path (string replace -r -- '^--[^=]*=' '' "$token")

    switch "$lines[1]"
        case files
            printf '%s\n' "$lead"(__fish_complete_path "$path")
        case directories
            printf '%s\n' "$lead"(__fish_complete_directories "$path")
        case command
            set -l other (string escape -- $words)
            set -e other[1..$lines[2]]
            complete --do-complete "$(string join ' ' -- $other "$token")"
        case words
            printf '%s\n' $lines[2..]
    end
end

complete --command subagentctl --no-files --arguments '(__subagentctl_complete)'
