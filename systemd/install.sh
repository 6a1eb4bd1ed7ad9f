# shellcheck shell=bash
# Part of ./dev: install and uninstall, with the user units.

# Sets `prefix`, `units`, and `manifest`, the file that lists what was installed there.
choose_prefix() {
	[[ $# -le 1 && ${1-} != -* ]] || die "expected at most one directory, such as: ./dev install /opt/subagentd"
	usual_prefix=$(realpath -m "$HOME/.local")
	((EUID != 0)) || usual_prefix=/usr/local
	prefix=$(cd "$OLDPWD" && realpath -m "${1:-$usual_prefix}")
	units=$prefix/share/systemd/user
	manifest=$prefix/share/subagentd/installed-files
}

# Whether a user manager is running, and for this home directory.
have_manager() {
	# shellcheck disable=SC2016
	[[ -S ${XDG_RUNTIME_DIR-}/systemd/private ]] &&
		[[ $(systemctl --user show-environment | bash -c 'eval "$(grep ^HOME=)"; echo "$HOME"') -ef $HOME ]]
}

service_is_from_prefix() {
	have_manager && [[ $(systemctl --user show --value -p FragmentPath subagentd.service) -ef $units/subagentd.service ]]
}

# Removes the files of the prefix that stdin lists, and those directories of ours that this leaves empty.
remove_files() {
	(cd "$prefix" && xargs -r -d '\n' rm -f --)
	local dir
	for dir in "$prefix"/{libexec,share,share/doc}/subagentd; do
		[[ ! -d $dir ]] || find "$dir" -depth -type d -empty -delete
	done
}

cmd_install() {
	choose_prefix "$@"
	cmd_build release product
	local file upgrade=false
	stage=$(mktemp -d)
	trap 'rm -rf "$stage"' EXIT
	DESTDIR=$stage cmake --install build/release --prefix "$prefix" --strip >/dev/null
	: >"$stage$manifest"
	(cd "$stage$prefix" && find . -type f | sort >"$stage$manifest")
	if [[ -f $manifest ]]; then
		upgrade=true
		sort "$manifest" | comm -23 - "$stage$manifest" | remove_files
	fi
	# Each file is replaced in one step, since an agent may run a hook at any instant.
	umask 022
	while read -r file; do
		install -D -m "$([[ -x $stage$prefix/$file ]] && echo 755 || echo 644)" "$stage$prefix/$file" "$prefix/$file.new"
		mv -fT "$prefix/$file.new" "$prefix/$file"
	done <"$stage$manifest"
	say "installed into $prefix"

	if [[ $prefix == "$usual_prefix" ]] && have_manager; then
		systemctl --user daemon-reload
		# The manager does not search here if its XDG_DATA_HOME is elsewhere.
		service_is_from_prefix || systemctl --user --quiet --force link "$units"/subagentd*
		systemctl --user --quiet enable --now subagentd.socket
		say "enabled subagentd.socket"
	fi
	if service_is_from_prefix; then
		systemctl --user daemon-reload
		systemctl --user try-restart subagentd.service
	elif $upgrade; then
		say "to switch a running daemon to this version, run: subagentctl shutdown"
	fi
	[[ :$PATH: == *:$prefix/bin:* ]] || say "add $prefix/bin to your PATH"
}

cmd_uninstall() {
	choose_prefix "$@"
	[[ -f $manifest ]] || die "./dev install has installed nothing in $prefix"
	# Agents run hooks and helpers from here, and would go on without being able to report.
	if [[ $(find /proc/[0-9]*/exe -maxdepth 0 -printf '%l\n' 2>/dev/null) == *"$prefix/libexec/subagentd/runner"* ]]; then
		die "agents are still open; to stop them, run: subagentctl shutdown --all"
	fi
	local managed=false
	if service_is_from_prefix; then
		managed=true
		systemctl --user --quiet stop subagentd.socket subagentd.service subagentd-tmux.service
		systemctl --user --quiet disable subagentd.socket subagentd.service subagentd-tmux.service
	elif [[ $prefix == "$usual_prefix" ]]; then
		"$prefix/bin/subagentctl" shutdown 2>/dev/null || true
	fi
	remove_files <"$manifest"
	if $managed; then systemctl --user daemon-reload; fi
	say "removed from $prefix; your configuration and state are kept"
}
