# SPDX-License-Identifier: GPL-2.0
#
# Sums gcov's annotated sources for the files in the folder "top". A line counts
# once, however many objects or boots it appears in.

function row(name, ran, all) {
	return sprintf("%-14s %5d of %5d lines %6.1f%%", name, ran, all, 100 * ran / all)
}

$2 == 0 && $3 == "Source" {
	file = index($4, top) == 1 ? substr($4, length(top) + 1) : ""
	sub(/^(\.\/)+/, "", file)
	next
}

file != "" && $1 ~ /^ *([0-9]+\*?|#####)$/ {
	place = file ":" ($2 + 0)
	if (!(place in text)) {
		text[place] = substr($0, length($1 $2) + 3)
		lines[file]++
		all_lines++
	}
	if ($1 !~ /#/ && !(place in ran)) {
		ran[place] = 1
		covered[file]++
		all_covered++
	}
}

END {
	if (!all_lines) {
		print "error: the guests returned no counts"
		exit 1
	}
	by_place = "sort -t: -k1,1 -k2,2n >'" missed_list "'"
	printf "" | by_place
	for (place in text)
		if (!(place in ran))
			print place ":" text[place] | by_place
	for (file in lines)
		print row(file, covered[file], lines[file]) | "sort"
	close("sort")
	print "The lines that did not run are in " missed_list
	print row("total", all_covered, all_lines) " (" required "% required)"
	exit 100 * all_covered < required * all_lines
}
