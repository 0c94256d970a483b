package policy

import "strings"

// Told remembers notices, since each chunk of a file may give the same one at another line.
// The zero value is ready to use. pgchute._count_outcome does the same for the SQL helpers.
type Told struct{ seen map[string]bool }

// IsNew reports whether no earlier notice was the same but for its line.
func (t *Told) IsNew(notice string) bool {
	if file, rest, found := strings.Cut(notice, `", line `); found {
		notice = file + strings.TrimLeft(rest, "0123456789")
	}
	if t.seen[notice] {
		return false
	}
	if t.seen == nil {
		t.seen = map[string]bool{}
	}
	t.seen[notice] = true
	return true
}
