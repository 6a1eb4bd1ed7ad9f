# shellcheck shell=bash
# bash completion for subagentctl, which works out the candidates itself.

_subagentctl() {
	# bash also splits at = and :, so pieces with no blank between them are joined again.
	local words=() starts=() line=${COMP_LINE:0:COMP_POINT} piece i
	for ((i = 0; i <= COMP_CWORD; i++)); do
		if ((i == 0)) || [[ $line == [[:space:]]* ]]; then words+=("") starts+=("$i"); fi
		line=${line#"${line%%[![:space:]]*}"}
		piece=${line:0:${#COMP_WORDS[i]}}
		words[-1]+=$piece
		line=${line:${#piece}}
	done
	local typed=${words[-1]#[\"\']} fragment=$2 reply
	[[ $typed != "${words[-1]}" ]] || typed=${typed//\\/} fragment=${fragment//\\/}
	mapfile -t reply < <("${1/#\~\//$HOME/}" __complete "${words[@]:1:${#words[@]}-2}" "$typed" 2>/dev/null)

	COMPREPLY=()
	case ${reply[0]-} in
	files) compopt -o default ;;
	directories) compopt -o dirnames ;;
	command)
		if declare -F _command_offset >/dev/null; then
			_command_offset "${starts[reply[1] + 1]}"
		elif ((reply[1] + 2 == ${#words[@]})); then
			mapfile -t COMPREPLY < <(compgen -c -- "$2")
		else
			compopt -o default
		fi
		;;
	words)
		# Only the last piece is replaced, and a name must not be taken for shell syntax.
		for piece in "${reply[@]:1}"; do
			piece=${piece%%$'\t'*}
			printf -v piece %q "${piece:${#typed}-${#fragment}}"
			COMPREPLY+=("$piece")
		done
		;;
	esac
}

complete -F _subagentctl subagentctl
