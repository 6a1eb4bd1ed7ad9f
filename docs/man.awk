# Turns a page of this manual into the Markdown of a man page. Takes the variables `name` and `summary`.

BEGIN { printf "# NAME\n\n%s - %s\n\n", name, summary }

# A link keeps its text, and names its target if that is another page.
function unlink(line,    out, link, text, page) {
	while (match(line, /\[[^]]+\]\([a-z-]*(\.md)?(#[a-z0-9-]+)?\)/)) {
		link = substr(line, RSTART, RLENGTH)
		out = out substr(line, 1, RSTART - 1)
		line = substr(line, RSTART + RLENGTH)
		text = page = link
		gsub(/^\[|\].*/, "", text)
		gsub(/.*\]\(|[#)].*/, "", page)
		if (page in manual)
			page = manual[page]
		out = out text (page == "" ? "" : out ~ /[Ss]ee $/ ? " in " page : " (see " page ")")
	}
	return out line
}

# A row becomes an entry in a list, since a wide table is unreadable in a terminal.
function entry(row,    cell, count, i, text) {
	gsub(/\\\|/, "\001", row)
	gsub(/^\| *| *\|$/, "", row)
	count = split(row, cell, / *\| */)
	if (!columns) {
		columns = split(row, title, / *\| */)
		return
	}
	if (row ~ /^[-:| ]+$/)
		return
	for (i = 2; i <= count; i++)
		if (cell[i] != "" && cell[i] !~ /[.?!]$/)
			cell[i] = cell[i] "."
	for (i = 2; i <= count; i++)
		if (columns == 2 || title[i] ~ /^(Meaning|Does|Holds)$/)
			text = cell[i] " " text
		else if (cell[i] != "")
			text = text title[i] ": " cell[i] " "
	text = cell[1] "\n: " text "\n"
	gsub(/\001/, "|", text)
	print text
}

FNR == 1 {
	manual["service.md"] = "subagentd(1)"
	manual["commands.md"] = "subagentctl(1)"
	manual["configuration.md"] = "subagentd-config(5)"
	manual["custom-harnesses.md"] = "subagentd-harness(5)"
	manual["protocol.md"] = "subagentd-protocol(7)"
	if (synopsis != "")
		printf "# SYNOPSIS\n\n`%s`\n\n", synopsis
	print "# DESCRIPTION"
	next
}
/^```/ { fenced = !fenced }
fenced || /^```/ { print; next }
/^\|/ { entry(unlink($0)); next }
{ columns = 0 }
/^## / { print toupper(substr($0, 2)); next }
/^###/ { print substr($0, 2); next }
{ print unlink($0) }

END {
	print "\n# SEE ALSO\n\nsubagentd(1), subagentctl(1), subagentd-config(5), subagentd-harness(5), subagentd-protocol(7)\n"
	print "The whole manual is installed in `share/doc/subagentd`."
}
