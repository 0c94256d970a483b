package batch

import "slices"

// Doubt is something that loads, but perhaps not as its author meant. It becomes a notice.
type Doubt struct {
	Line int64
	// Message is the same wherever in a file the doubt arises, so that it can be told once.
	Message string
}

// Doubt notes a doubt about the record that starts at an offset, unless b has the same one already.
func (b *Batch) Doubt(start uint32, message string) {
	if !slices.ContainsFunc(b.Doubts, func(d Doubt) bool { return d.Message == message }) {
		b.Doubts = append(b.Doubts, Doubt{Line: b.LineAt(start), Message: message})
	}
}
