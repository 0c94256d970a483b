package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/detect"
)

// filesPerNotice is how many files get a line of their own for the same notice.
const filesPerNotice = 3

// notices gathers the remarks on a Plan's files, so that a thousand alike do not give a thousand lines.
type notices struct {
	lines []string
	// count has the number of files that gave each notice.
	count map[string]int
	// unusedRenames counts, for a key of option rename, the files that made no use of it. files counts all.
	unusedRenames map[string]int
	files         int
}

func newNotices() *notices { return &notices{count: map[string]int{}, unusedRenames: map[string]int{}} }

func (n *notices) add(path, notice string) {
	n.count[notice]++
	if n.count[notice] <= filesPerNotice {
		n.lines = append(n.lines, fmt.Sprintf(`file "%s": %s`, path, notice))
	}
}

// addOnce gives a notice that is about no single file.
func (n *notices) addOnce(format string, args ...any) {
	notice := fmt.Sprintf(format, args...)
	if n.count[notice] == 0 {
		n.count[notice] = 1
		n.lines = append(n.lines, notice)
	}
}

func (n *notices) addFile(path string, layout *detect.Layout, remarks detect.Remarks) {
	for _, notice := range remarks.Notices {
		n.add(path, notice)
	}
	if layout.Empty || remarks.NoRecords {
		return
	}
	n.files++
	for _, key := range remarks.UnusedRenames {
		n.unusedRenames[key]++
	}
}

// all returns the notices. Files may differ in their names for a column, so a rename need serve only one.
func (n *notices) all(rename map[string]string) []string {
	lines := n.lines
	for _, notice := range slices.Sorted(maps.Keys(n.count)) {
		if more := n.count[notice] - filesPerNotice; more > 0 {
			lines = append(lines, fmt.Sprintf("in %d more of the files: %s", more, notice))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(n.unusedRenames)) {
		if n.unusedRenames[key] == n.files {
			const notice = "found no field %q, which option rename sends to column %q"
			lines = append(lines, fmt.Sprintf(notice, key, rename[key]))
		}
	}
	return lines
}

// addSource points out a ** that was probably meant to cross folders, but does not.
func (n *notices) addSource(pattern string) {
	for name := range strings.SplitSeq(pattern, "/") {
		if name != "**" && strings.Contains(name, "**") {
			const notice = "%q does not cross folders; for that, write ** alone, as in **/*.csv"
			n.lines = append(n.lines, fmt.Sprintf(notice, name))
		}
	}
}

// doubtMissingHeaders points out the files in which no header was found, if others have one.
// Such a file may have a header of other names, or be an error message, and text columns would take either.
func (pl *planner) doubtMissingHeaders() {
	p := pl.plan
	hasHeader := func(l *detect.Layout) bool { return l.Header }
	if p.Options.Header != nil || p.Options.Fields != nil || !slices.ContainsFunc(p.Layouts, hasHeader) {
		return
	}
	for _, entry := range p.Files {
		if l := p.Layouts[entry.Layout]; !l.Empty && l.Dialect != nil && !l.Header {
			pl.notices.add(entry.Source.Path, "found no header, though other files have one, "+
				"so its first line is a row and its fields fill the columns in their order")
		}
	}
}
