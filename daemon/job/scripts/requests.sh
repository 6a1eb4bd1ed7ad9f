# shellcheck shell=sh disable=SC2086,SC2094,SC2154
# The requests that a link's shell serves; protocol.c builds the calls and parses what they print.
#
# A reply is lines of records. A command, bytes of output and one last record may follow, each after a NUL.
# With a status other than 0, what follows the last NUL, or else all of it, is an error message. These run in
# the shell itself, to save a fork, so none may exit it.

refuse() {
	printf '%s\n' "$*"
	return 1
}

# greet HOME WRAPPER
greet() {
	case $1 in /*) ;; *) refuse "the account has no home directory (HOME is \"$1\")" || return ;; esac
	_j_path=$PATH PATH=$PATH:/usr/bin:/bin _j_mark=$PWD/.sudo
	_j_root=$1/.local/state/subagentd/jobs _j_wrapper=$2 _j_login='' _j_forks=
	_j_setsid=$(command -v setsid)
	read -r _j_here 2>/dev/null </proc/sys/kernel/hostname || _j_here=$(uname -n)
	case $_j_here in '' | *' '*) _j_here=$(echo "$_j_here" | tr ' \n' __) ;; esac
	# Ends the watchers. Anything else in this process group ignores the signal by default.
	trap 'kill -URG 0' EXIT
	trap exit HUP PIPE TERM
}

make_root() {
	[ -d "$_j_root" ] || (umask 077 && mkdir -p "$_j_root")
}

# check_sudo STARTING [PASSWORD]: prints how to become root. A mark tells later listings to ask root too, and
# root's shell finds it in the directory that it starts in.
check_sudo() {
	if [ "$(id -u)" = 0 ]; then
		echo "sudo needless"
	elif _j_said=$(LC_ALL=C sudo -n /bin/sh -c : 2>&1); then
		echo "sudo free"
	elif [ $# = 1 ]; then
		refuse "$_j_said" || return
	else
		printf '%s\n' "$2" | LC_ALL=C sudo -k -S -p '' /bin/sh -c : || return
		echo "sudo password"
	fi
	_j_mark=$_j_root/.sudo
	make_root && cd "$_j_root" || return
	[ $1 = 0 ] || [ -e .sudo ] || true >.sudo
}

# In root's shell. Once it has no job left, listings need not trouble sudo.
update_mark() {
	set -- "$_j_root"/root-*
	if [ ! -e "$1" ]; then rm -f "$_j_mark"; elif [ ! -e "$_j_mark" ]; then true >"$_j_mark"; fi
	return 0
}

# A damaged file holds no code, and so cannot pass for a success.
read_exit() {
	read -r _j_code _j_end 2>/dev/null <"$_j_dir/$1" || _j_code=
	case $_j_code in '' | ????* | *[!0-9]*) _j_code='' _j_end='' && return 1 ;; esac
	_j_state=finished
}

# look ID: sets _j_dir, _j_state and what goes with that state.
look() {
	_j_dir=$_j_root/$1 _j_state=missing _j_pid='' _j_code='' _j_end=''
	[ ! -h "$_j_dir" ] && read -r _j_pid _j_node _j_was 2>/dev/null <"$_j_dir/pid" || return 0
	case $_j_pid in '' | 0* | 1 | *[!0-9]*) return 0 ;; esac
	read_exit exit && return
	# A process id means nothing on another machine that shares this home.
	_j_state=foreign
	[ "$_j_node" = "$_j_here" ] || return 0
	_j_state=running
	identify $_j_pid
	[ -n "$_j_who" ] && [ "$_j_who" = "$_j_was" ] && return
	_j_state=lost
	read_exit exit || read_exit killed || :
}

# describe ID, after a look.
describe() {
	_j_label=
	read -r _j_label 2>/dev/null <"$_j_dir/label"
	[ $_j_state != foreign ] || _j_code=$_j_node
	printf 'job %s %s %s %s %s %s\n' $1 $_j_state "${_j_pid:--}" "${_j_code:--}" "${_j_end:--}" "$_j_label"
}

job_state() {
	look $1
	describe $1
}

unreadable() {
	printf '\000'
	refuse "cannot read $_j_dir/output"
}

# Where tail has left the file is its size, which Linux can tell without another process.
print_end() {
	printf '\000'
	[ ! -s "$_j_dir/output" ] || {
		LC_ALL=C tail -c $1 <&3
		read -r _j_said _j_size </proc/self/fdinfo/3 || size_of "$_j_dir/output"
	} 3<"$_j_dir/output" || unreadable
}

# job_status ID BYTES
job_status() {
	job_state $1
	[ $_j_state != missing ] || return 0
	printf '\000'
	case $_j_label in '{"cut"'*) cat "$_j_dir/command" ;; esac
	_j_size=0
	print_end $2 2>/dev/null && printf '\000size %s\n' $_j_size
}

# job_read ID FROM LENGTH WINDOW: starts no earlier than WINDOW bytes before the end, unless that is 0.
# The state is read before the size, so that the size of a job that has ended is final.
job_read() {
	job_state $1
	size_of "$_j_dir/output"
	_j_start=$2
	[ $4 = 0 ] || [ $((_j_size - $4)) -le $2 ] || _j_start=$((_j_size - $4))
	# Only dd seeks everywhere, and only to whole blocks. Small ones waste less on a follower.
	_j_block=$((_j_size - _j_start > 131072 && $3 > 131072 ? 65536 : 1024))
	_j_skip=$((_j_start / _j_block))
	printf '\000\000'
	[ $_j_start -ge $_j_size ] || LC_ALL=C dd if="$_j_dir/output" bs=$_j_block skip=$_j_skip \
		count=$(((_j_start + $3 + _j_block - 1) / _j_block - _j_skip)) 2>/dev/null ||
		unreadable || return
	printf '\000range %s %s %s\n' $_j_size $_j_start $((_j_skip * _j_block))
}

# Once for each link. Feeding a login shell through its input is the one way that suits sh, csh and fish.
learn_host() {
	_j_login=$(echo "/bin/sh -c 'echo; echo \"login-path=\$PATH\"'" | "${SHELL:-/bin/sh}" -l 2>/dev/null |
		sed -n '/^login-path=/{s///p;q;}')
	_j_login=${_j_login:-$_j_path}
	! setsid -f true 2>/dev/null || _j_forks=1
}

# record LABEL COMMAND PREFIX: makes the job's directory, and prints a line once that is complete.
record() {
	LC_ALL=C mkdir -m 700 "$_j_dir" || refuse "$_j_unmade" >&2 || return
	printf '%s\n' "$1" >"$_j_dir/label" && printf %s "$2" >"$_j_dir/command" &&
		printf '%s%s\n' "$3" "$2" >"$_j_dir/script" && printf %s "$_j_wrapper" >"$_j_dir/wrapper" &&
		true >"$_j_dir/output" && echo 2>/dev/null
}

# launch DIRECTORY KEPT LOGIN [NAME=VALUE...], in a subshell. The wrapper's shell starts while the directory is
# being made, and goes on only if it gets that line.
launch() {
	trap - EXIT HUP PIPE TERM
	exec 8<&0 </dev/null
	case $1 in /*) _j_cwd=$1 ;; *) _j_cwd=$HOME/$1 ;; esac
	cd "$_j_cwd" 2>/dev/null || refuse "cannot enter $_j_cwd" || return
	_j_tools=$PATH _j_kept=$2
	PATH=$_j_path
	[ $3 = 0 ] || export PATH="$_j_login"
	shift 3
	for _j_pair; do export "${_j_pair?}"; done
	# shellcheck disable=SC2016
	set -- /bin/sh -c 'read _j_ready <&8 && exec 8<&- && . "$0"' "$_j_dir/wrapper" "$_j_here" "$_j_tools" $_j_kept
	# setsid has to fork, since an & would leave the job deaf to SIGINT. A second one does, being a leader.
	if [ -n "$_j_setsid" ]; then
		[ "$_j_forks" != 1 ] || exec "$_j_setsid" -f "$@"
		exec "$_j_setsid" "$_j_setsid" "$@"
	fi
	trap '' HUP
	set -m 2>/dev/null
	"$@" &
}

# job_start ID LABEL COMMAND PREFIX DIRECTORY KEPT LOGIN [NAME=VALUE...]
# Making the directory is what claims the id, so a repeated request starts nothing.
job_start() {
	_j_id=$1 _j_dir=$_j_root/$1 _j_unmade="(job $1)"
	make_root || return
	[ $7 = 0 ] || [ -n "$_j_login" ] || learn_host
	_j_said=$(
		exec 2>&1 7>&-
		record "$2" "$3" "$4" | { shift 4 && launch "$@"; }
	)
	case $_j_said in
	*"$_j_unmade"*) [ ! -d "$_j_dir" ] || [ -s "$_j_dir/pid" ] || sleep 1 ;;
	*)
		if read -r _j_pid _j_node 2>/dev/null <"$_j_dir/pid"; then
			_j_state=running _j_code='' _j_end=''
			describe $_j_id
			return
		fi
		rm -rf "$_j_dir"
		;;
	esac
	look $_j_id
	[ $_j_state != missing ] || refuse "${_j_said:-the job did not start}" || return
	describe $_j_id
}

is_running() {
	look $1
	[ $_j_state = running ]
}

# job_watch ID: sends a notice once the job is not running. The wrapper holds the FIFO open, so reading it
# blocks until then. Until the wrapper has made it, or if it cannot, this polls.
job_watch() (
	{
		trap exit URG
		while is_running $1; do
			[ ! -p "$_j_dir/alive" ] || { exec 3>&- && read -r _j_said; } 3<>"$_j_dir/alive" <"$_j_dir/alive"
			! is_running $1 || pause
		done
		echo "subagentd: ended $1" >&7
	} >/dev/null 2>&1 &
)

signal_tree() {
	set -- $1 $2 "$(cat /proc/$2/task/*/children 2>/dev/null || pgrep -P $2 2>/dev/null)"
	kill -$1 $2 || return
	for _j_child in $3; do signal_tree $1 $_j_child 2>/dev/null; done
	return 0
}

# job_stop ID SIGNAL. The kill of dash and of BusyBox rejects "--".
job_stop() {
	job_state $1
	[ $_j_state = running ] || return 0
	true 2>/dev/null >"$_j_dir/stopped"
	# No wrapper will be left to record the code.
	[ $2 != KILL ] || echo "137 $(date +%s)" >"$_j_dir/killed"
	if kill -$2 -$_j_pid 2>/dev/null || signal_tree $2 $_j_pid; then
		echo signalled
	else
		rm -f "$_j_dir/killed"
		job_state $1
		[ $_j_state != running ]
	fi
}

# job_remove ID FORCE
job_remove() {
	[ $2 = 0 ] || job_stop $1 KILL || return
	job_state $1
	case $2$_j_state in 0running | 0foreign) ;; *) rm -rf "$_j_dir" || return ;; esac
	case $1 in root-*) update_mark ;; esac
}

# job_list ROOT RETENTION REMOVE: the jobs of root, or the others. A lost job has no time of ending, so its
# retention runs from when a listing first found it lost.
job_list() {
	[ ! -e "$_j_root/.sudo" ] || echo "sudo used"
	[ $1 = 0 ] || update_mark
	[ -e "$_j_root" ] || return 0
	cd "$_j_root" && _j_now=$(date +%s) || return
	_j_expired=
	for _j_id in *; do
		case $1$_j_id in *[!a-zA-Z0-9-]* | 0root-*) continue ;; 0* | 1root-*) ;; *) continue ;; esac
		look $_j_id
		case $_j_state in missing | foreign) continue ;; esac
		describe $_j_id
		[ $_j_state != running ] || continue
		[ -n "$_j_end" ] || read -r _j_end 2>/dev/null <"$_j_dir/seen" || echo $_j_now >"$_j_dir/seen"
		case $_j_end in '' | 0?* | ?????????????* | *[!0-9]*) continue ;; esac
		[ $((_j_now - _j_end)) -le $2 ] || _j_expired="$_j_expired ./$_j_id"
	done
	[ $3 = 0 ] || [ -z "$_j_expired" ] || echo $_j_expired | xargs rm -rf
	for _j_id in $_j_expired; do
		[ $3 = 1 ] && [ -e $_j_id ] || echo "expired ${_j_id#./}"
	done
	LS_BLOCK_SIZE=1 find . -name output -size +0 -exec ls -ln {} + || :
}
