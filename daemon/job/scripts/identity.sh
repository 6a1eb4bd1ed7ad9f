# shellcheck shell=sh disable=SC2034,SC2086
# Goes in front of both other scripts. Their variables start with _j_, so that none is also a job's.

# identify PID: sets _j_who to a word that no other process has had on this machine, or to nothing if PID is
# gone or a zombie.
identify() {
	_j_who=
	if [ -r /proc/sys/kernel/random/boot_id ]; then
		[ -n "$_j_boot" ] || read -r _j_boot </proc/sys/kernel/random/boot_id
		read -r _j_stat 2>/dev/null <"/proc/$1/stat" || return 0
		set -- ${_j_stat##*) }
		case $1 in [!ZX]) _j_who=$_j_boot.${20} ;; esac
	else
		_j_stat=$(LC_ALL=C TZ=UTC ps -o stat= -o lstart= -p "$1" 2>/dev/null)
		set -- $_j_stat
		case $1 in [!Z]*) _j_who=$3.$4.$5.$6 ;; esac
	fi
}

# size_of FILE: sets _j_size. The wc of BusyBox would read the whole file.
size_of() {
	_j_stat=$(LC_ALL=C LS_BLOCK_SIZE=1 ls -ln "$1" 2>/dev/null)
	set -- $_j_stat
	_j_size=${5:-0}
}

# One step of a wait that is nearly always over at once. Not every sleep takes a fraction.
pause() {
	_j_pauses=$((${_j_pauses:-0} + 1))
	case $_j_pauses in ?) set -- 0.00$_j_pauses ;; [1-3]?) set -- 0.0$_j_pauses ;; *) set -- 1 ;; esac
	sleep $1 2>/dev/null || { _j_pauses=40 && sleep 1; }
}
