#!/bin/sh
# The stand-in agent for tests of scale: runs each line that it is given, and answers with the output.
subagentctl signal ready
while IFS= read -r line; do
	subagentctl signal accepted
	# What the daemon says on a resume is prose.
	case $line in 'This session was interrupted'*) line='echo continued' ;; esac
	if answer=$(eval "$line" 2>&1 </dev/null); then outcome='done'; else outcome=failed; fi
	printf %s "$answer" | subagentctl signal $outcome
done
