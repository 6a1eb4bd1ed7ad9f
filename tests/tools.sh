# shellcheck shell=bash
# Part of ./dev: installs Debian packages on the system, and pinned tools into the cache.
: "${cache:?}"

# One tool a line: NAME INSTALLER PROGRAMS PACKAGE...
# The PROGRAMS (comma-separated, or - for none) are linked into the cache's bin/; the rest is in opt/NAME/.
tool_table() {
	cat <<-'END'
		python      pip    ruff,mypy  pytest==8.4.2 pytest-xdist==3.8.0 pytest-timeout==2.4.0 ruff==0.14.0 mypy==1.18.2
		node        node   node,npm  nodejs=24
		claude      npm    claude    @anthropic-ai/claude-code@2.1.358
		codex       npm    codex     @openai/codex@0.177.4
		pi          npm    pi        @earendil-works/pi-coding-agent@1.11.0
		gemini      npm    gemini    @google/gemini-cli@0.72.0
		hermes      pip    hermes    hermes-agent==0.19.0
		opencode    npm    opencode  opencode-ai@1.19.5
		cmd         npm    cmd       command-code@1.64.0 @opentelemetry/semantic-conventions@1.43.0
		opencode-api  npm  -         @opencode-ai/plugin@1.19.6
		typescript  npm    tsc       typescript@5.9.3 @types/node@24.7.0
		protocols   npm    -         @modelcontextprotocol/sdk@1.32.3 @open-rpc/meta-schema@1.14.9 @json-schema-tools/meta-schema@1.8.3 ajv@8.21.0
		nvim        conda  nvim      nvim=0.12.2
		luals       conda  lua-language-server  lua-language-server=3.17.1
		pueue       conda  pueue,pueued  pueue=4.0.3
		sshd        deb    sshd      openssh-server
		dropbear    deb    dropbear,dropbearconvert,busybox  dropbear-bin busybox
	END
}

apt_as_root() {
	local sudo=()
	((EUID == 0)) || sudo=(sudo)
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >&2
}

need_packages() {
	if ! have dpkg-query; then
		say "not a Debian system; if a step fails, install your equivalents of: $*"
		return
	fi
	local package missing=()
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	say "installing ${missing[*]}"
	apt_as_root update || say "could not refresh the package lists; trying the ones at hand"
	apt_as_root install --no-install-recommends --no-remove "${missing[@]}" ||
		die "could not install them; as root, run: apt-get install ${missing[*]}"
}

# Each installer takes a directory and packages, and leaves the programs in DIRECTORY/bin.
install_pip() {
	PATH=/usr/bin:$PATH python3 -m venv "$1" && "$1/bin/pip" install --quiet "${@:2}"
}

install_conda() {
	have micromamba || { say "micromamba is needed to get ${*:2} from conda-forge" && return 1; }
	micromamba create --quiet --yes --root-prefix "$cache/mamba" --prefix "$1" --override-channels -c conda-forge "${@:2}"
}

# Unpacks Debian packages, so that none of their scripts runs, and installs only the libraries that they need.
install_deb() (
	have dpkg-deb || { say "not a Debian system; the tests look for your own ${*:2}" && return 1; }
	mkdir -p "$1/bin" && cd "$1" || return
	local deb libraries=() download=(apt-get -qq -o APT::Sandbox::User="$(id -un)" download "${@:2}")
	"${download[@]}" 2>/dev/null || { apt_as_root update && "${download[@]}"; } || return
	for deb in *.deb; do
		mapfile -t -O ${#libraries[@]} libraries < <(dpkg-deb --field "$deb" Depends | grep -oP '(^|, )\Kz?lib[^ ,]+')
		dpkg-deb --extract "$deb" root && rm "$deb" || return
	done
	find root -regextype egrep -regex 'root(/usr)?/s?bin/[^/]+' -exec ln -sf ../{} bin/ \;
	need_packages "${libraries[@]}"
)

install_node() {
	if have npm && node -e 'process.exit(parseInt(process.versions.node) < 24 ? 1 : 0)'; then
		mkdir -p "$1/bin" && ln -s "$(node -p process.execPath)" "$(command -v npm)" "$1/bin/"
	else
		install_conda "$@"
	fi
}

install_npm() {
	[[ -x $cache/bin/node ]] || { say "Node 24 is needed to get ${*:2}" && return 1; }
	PATH=$cache/bin:$PATH npm install --prefix "$1" --no-audit --no-fund --loglevel=error "${@:2}" &&
		ln -s node_modules/.bin "$1/bin"
}

need_tool() (
	local name installer programs packages program
	read -r name installer programs packages < <(tool_table | grep "^$1 ") || die "no tool \"$1\" in tests/tools.sh"
	local dir=$cache/opt/$name recipe="$installer $programs $packages"
	mkdir -p "$cache/opt" "$cache/bin"
	exec 9>"$dir.lock"
	flock 9
	[[ -f $dir/.recipe && $(<"$dir/.recipe") == "$recipe" ]] && return
	say "installing $packages"
	rm -rf "$dir"
	read -ra packages <<<"$packages"
	"install_$installer" "$dir" "${packages[@]}" >&2 9>&- || return
	for program in ${programs//[,]/ }; do
		[[ $program == - ]] || ln -sfn "../opt/$name/bin/$program" "$cache/bin/$program"
	done
	echo "$recipe" >"$dir/.recipe"
)

need_tools() {
	local name
	for name; do need_tool "$name" || die "could not install $name"; done
}

want_tools() {
	local name
	for name; do need_tool "$name" || say "could not install $name; what needs it is skipped"; done
}

cmd_tools() {
	local names
	mapfile -t names < <(tool_table | cut -d ' ' -f 1)
	need_packages python3-venv
	need_tools "${@:-${names[@]}}"
}
