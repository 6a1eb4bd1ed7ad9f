#compdef subagentctl
# zsh completion for subagentctl, which works out the candidates itself.

local -a lines candidates
local line value
lines=("${(@f)$(${(Q)~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")

case $lines[1] in
files | directories)
	compset -P '--[^=]#='
	if [[ $lines[1] == files ]]; then _files; else _files -/; fi
	;;
command)
	shift $((lines[2] + 1)) words
	((CURRENT -= lines[2] + 1))
	_normal
	;;
words)
	for line in "${(@)lines[2,-1]}"; do
		value=${${line%%$'\t'*}//\\/\\\\}
		candidates+=("${value//:/\\:}${${(M)line%%$'\t'*}/$'\t'/:}")
	done
	_describe -t values argument candidates
	;;
esac
