# shellcheck shell=bash
# Part of ./dev: lint and format.
: "${root:?}" "${cache:?}"

lint_packages=(python3-venv clang-format clang-tidy shellcheck lua-check)
lint_tools=(python node typescript pi opencode-api nvim luals)

# Prints the named files, or else all of the project's, that match a pattern.
sources() {
	local file
	if (($# > 1)); then printf '%s\n' "${@:2}"; else git ls-files --cached --others --exclude-standard; fi |
		while read -r file; do
			if [[ -f $file && $file =~ $1 ]]; then echo "$file"; fi
		done
}

shell_sources() {
	sources . "$@" | xargs -r awk 'FNR == 1 && (FILENAME ~ /\.(ba)?sh$/ || /^#!.*[\/ ](ba)?sh$/) { print FILENAME } { nextfile }'
}

cmd_lint() {
	need_packages "${lint_packages[@]}"
	need_tools "${lint_tools[@]}"
	configure debug
	# Brings clang-tidy's list of sources up to date.
	ninja -C build/debug build.ninja >/dev/null
	export PATH=$cache/bin:$PATH
	local failed=()
	sources '\.[ch]$' "$@" | xargs -r clang-format --dry-run --Werror || failed+=(clang-format)
	shell_sources "$@" | xargs -r shellcheck --external-sources || failed+=(shellcheck)
	sources '\.py$' "$@" | xargs -r ruff check --quiet || failed+=(ruff)
	sources '\.py$' "$@" | xargs -r ruff format --quiet --diff || failed+=("ruff format")
	sources '^etc/.*\.py$' "$@" | xargs -r -n 1 mypy --no-error-summary || failed+=(mypy)
	if [[ $(sources '^etc/.*\.ts$' "$@") ]]; then
		# tsconfig.json finds the programs' type declarations through this link.
		ln -sfn "$cache/opt" build/opt
		tsc --project tests/lint/tsconfig.json || failed+=(tsc)
	fi
	sources '\.lua$' "$@" | xargs -r luacheck -q --config tests/lint/luacheckrc || failed+=(luacheck)
	if [[ $(sources '^etc/.*\.lua$' "$@") ]]; then
		NEOVIM_RUNTIME=$cache/opt/nvim/share/nvim/runtime lua-language-server --check etc/editors/nvim \
			--configpath "$root/tests/lint/luarc.json" --logpath build/luals --metapath build/luals/meta ||
			failed+=(lua-language-server)
	fi
	sources '\.c$' "$@" | xargs -r -n 2 -P "$(nproc)" clang-tidy --quiet -p build/debug || failed+=(clang-tidy)
	((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
}

cmd_format() {
	need_packages "${lint_packages[@]}"
	need_tools python
	sources '\.[ch]$' "$@" | xargs -r clang-format -i
	sources '\.py$' "$@" | xargs -r "$cache/bin/ruff" check --quiet --select I --fix
	sources '\.py$' "$@" | xargs -r "$cache/bin/ruff" format --quiet
}
