#!/usr/bin/env bash
# run.sh BUILD SECONDS TARGET...: runs the fuzzers side by side, and fails if one has found something.
# In BUILD/runs/TARGET are its `log`, the `corpus` that grows from run to run, the `minimal` part of that which
# covers as much, and any input that failed.
set -euo pipefail

build=$1 seconds=$2
export G_SLICE=always-malloc UBSAN_OPTIONS=print_stacktrace=1
[[ ! -w /dev/shm ]] || export TMPDIR=/dev/shm

# The parsers look words up by hash, where a fuzzer cannot see what they are compared with.
grep -rhoE --include='*.c' '"[[:alpha:]$%<-][[:alnum:]_. -]{1,30}"' common daemon | sort -u >"$build/words"

fuzz() {
	local program=$build/tests/fuzz/fuzz_$1 dir=$build/runs/$1
	mkdir -p "$dir/corpus"
	# Leaks are sought once, at the exit. SQLite's caches would set off a slow search after most inputs.
	if ! "$program" -max_total_time="$seconds" -max_len=4096 -timeout=20 -detect_leaks=0 -dict="$build/words" \
		-artifact_prefix="$dir/" "$dir/corpus" "tests/fuzz/corpus/$1" 2>"$dir/log"; then
		printf '%-10s FAILED; see %s\n' "$1" "$dir/log"
		return 1
	fi
	awk -v name="$1" '$2 == "DONE" { printf "%-10s %9d executions %6d edges\n", name, substr($1, 2), $4 }' "$dir/log"
	rm -rf "$dir/minimal" && mkdir "$dir/minimal"
	"$program" -set_cover_merge=1 -use_counters=0 "$dir/minimal" "$dir/corpus" "tests/fuzz/corpus/$1" 2>>"$dir/log"
}

runs=() status=0
for target in "${@:3}"; do
	fuzz "$target" &
	runs+=($!)
done
for run in "${runs[@]}"; do wait "$run" || status=1; done
exit $status
