#!/usr/bin/env bash
# Shows three agents run, answer and take a follow-up. The daemon is private and ends with the demo.
set -euo pipefail

harness=shell
case $#:${1-} in
0:) ;;
2:--harness) harness=$2 ;;
1:--harness=*) harness=${1#*=} ;;
*) echo "usage: ./dev demo [--harness NAME]" >&2 && exit 2 ;;
esac

declare -A tasks
if [[ $harness == shell ]]; then
	role=general
	tasks[size]='sleep 1; cat daemon/*/*.c | wc -l'
	tasks[largest]='sleep 2; ls -S daemon/*/*.c | head -n 3'
	tasks[docs]='sleep 1; ls docs'
	follow_up='cat tests/e2e/*.py | wc -l'
else
	role=explore
	tasks[size]='How many C files are under daemon/? Answer in one sentence.'
	tasks[largest]='Which folder under daemon/ talks to tmux, and how? Answer in two sentences.'
	tasks[docs]='What does this project do, by its README? Answer in one sentence.'
	follow_up='And how many under ctl/?'
fi

private=$(mktemp -d -t subagentd-demo.XXXXXX)
mkdir -m 700 "$private/run"
# The agents get the real directories back, since a coding program may keep its login there.
restore=(-e "XDG_STATE_HOME=${XDG_STATE_HOME:-$HOME/.local/state}")
[[ -z ${XDG_RUNTIME_DIR-} ]] || restore+=(-e "XDG_RUNTIME_DIR=$XDG_RUNTIME_DIR")
export XDG_STATE_HOME=$private/state XDG_RUNTIME_DIR=$private/run SUBAGENT_SOCKET=$private/run/subagentd/control.sock
unset SUBAGENT_ID SUBAGENT_RUNTIME
trap 'subagentctl shutdown --all >/dev/null 2>&1 || true; rm -rf "$private"' EXIT

bold='' plain=''
if [[ -t 1 && -z ${NO_COLOR-} ]]; then bold=$'\e[1m' plain=$'\e[0m'; fi

announce() {
	local word line=subagentctl
	for word; do
		if [[ $word == *' '* ]]; then line+=" '$word'"; else line+=" $word"; fi
	done
	printf '\n%s$ %s%s\n' "$bold" "$line" "$plain"
}

show() {
	announce "$@"
	subagentctl "$@"
}

for name in size largest docs; do
	command=(spawn "$role" --harness "$harness" --name "$name" "${tasks[$name]}")
	[[ $harness == shell ]] || command+=(--trust)
	announce "${command[@]}"
	subagentctl "${command[@]}" "${restore[@]}"
done
# Long enough for the list to have something to show.
sleep 0.5
show list
show wait size largest docs
for name in size largest docs; do
	show result "$name"
done
show send size "$follow_up" --wait
show list
