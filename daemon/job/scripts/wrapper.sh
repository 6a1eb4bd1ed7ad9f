# shellcheck shell=sh disable=SC2030,SC2064,SC2031,SC2086,SC2094,SC2154
# A job's first process: records who it is, runs the command and records how that ended.
# Its starter waits until it lets go of its standard output, and takes anything written there for an error.

_j_dir=${0%/*} _j_node=$1 _j_tools=$2 _j_kept=$3
# A command may send these to its own group, and its end must still be recorded.
_j_signals='HUP INT QUIT USR1 USR2 ALRM TERM'

survive_signals() {
	trap : $_j_signals
	trap _j_stopped=1 TERM
}

# Puts a pipe between the standard output and the log, which a command's >/dev/stderr would otherwise empty.
start_copier() {
	exec 3<>"$_j_dir/pipe" 4<"$_j_dir/pipe" 5>"$_j_dir/pipe" 3>&-
	trap '' $_j_signals
	(
		exec <&4 4<&- 5>&- 9>&-
		until cat; do sleep 1; done
	) &
	_j_copier=$!
	survive_signals
	exec >&5 4<&- 5>&-
}

# The copier ends with the output, unless the command has left a process behind that holds it open.
await_copier() {
	_j_pauses=0
	while identify $_j_copier && [ -n "$_j_who" ] && [ $_j_pauses -lt 39 ]; do pause; done
}

# Copies its input to the output file, in which all but the last $_j_kept bytes become a hole from time to
# time. Offsets stay true, and the file is whole whenever this is killed.
keep_tail() {
	trap '' $_j_signals
	_j_hole=0
	cd "$_j_dir" || return
	while _j_said=$(LC_ALL=C dd bs=65536 count=1024 2>&1 >>output); do
		# dd reports "WHOLE+PARTIAL records in", and stops short of its count only at the end of the input.
		_j_said=${_j_said% records in*}
		[ $((${_j_said##*[!0-9+]})) = 1024 ] || return
		size_of output
		[ $((_j_size - _j_hole)) -gt $((_j_kept * 8)) ] || continue
		_j_blocks=$(((_j_size - _j_kept) / 65536))
		_j_hole=$((_j_blocks * 65536))
		dd if=output of=trimmed bs=65536 skip=$_j_blocks seek=$_j_blocks 2>/dev/null && mv trimmed output
	done
}

# The shell reads a byte at a time, so grep narrows the search. It finds at least this process, unless it fails.
group_has_others() {
	set -- /proc/[0-9]*/stat
	_j_files=$(LC_ALL=C grep -l ") . [0-9]* $$ " "$@")
	for _j_file in ${_j_files:-$*}; do
		read -r _j_stat <"$_j_file" || continue
		set -- ${_j_stat%% *} ${_j_stat##*) }
		[ "$4" = $$ ] && [ $1 != $$ ] && [ $2 != Z ] && [ $1 != "$_j_copier" ] && [ $3 != "$_j_copier" ] && return
	done
	return 1
}

# In a subshell, so that the shell's own "Terminated" stays out of the output. A TERM that came before the
# subshell has missed it, so a stop also leaves a file.
run() (
	if [ -n "$_j_stopped" ] || [ -e "$_j_dir/stopped" ]; then exit 143; fi
	PATH=$_j_path && exec /bin/sh "$_j_dir/script" 2>&1 8>&- 9>&-
)

_j_stopped='' _j_copier=''
survive_signals
_j_path=$PATH PATH=$_j_tools
identify $$
[ -n "$_j_who" ] || { echo "the host has neither /proc nor ps" && exit; }
echo "$$ $_j_node $_j_who" >"$_j_dir/pid" || exit
exec >>"$_j_dir/output" 2>/dev/null
if mkfifo "$_j_dir/alive" "$_j_dir/pipe"; then
	exec 9<>"$_j_dir/alive"
	[ $_j_kept != 0 ] || start_copier
fi

if [ $_j_kept = 0 ]; then
	run
	_j_code=$?
else
	_j_code=$(
		survive_signals
		{ { survive_signals && run; echo $? >&8; } | keep_tail; } 8>&1 9>&-
	)
fi
exec >/dev/null

trap '' $_j_signals
# What has outlived a TERM keeps the job running, so that a KILL can still reach it.
while [ -n "$_j_stopped" ] && group_has_others; do pause; done
_j_end=$(date +%s)
[ -z "$_j_copier" ] || await_copier
# On a full disk, wait for room. There is no code if the subshell that reports it was killed.
until echo "${_j_code:-137} $_j_end" >"$_j_dir/exit" || [ ! -d "$_j_dir" ]; do sleep 1; done
