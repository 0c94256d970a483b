package normalize

import "github.com/pgchute/pgchute/preprocess/internal/batch"

const (
	noBreakSpace       = "\u00a0"
	narrowNoBreakSpace = "\u202f"
)

// applyNulls trims f and decides whether it is Null.
func (n *Normalizer) applyNulls(b *batch.Batch, c *column, f *batch.Field) {
	if f.Kind == batch.Null {
		if c.forceNotNull {
			*f = b.Adopt(append(b.Data, n.rules.NullMarker...), batch.Quoted)
		}
		return
	}
	value, blank := b.Value(*f), false
	if n.rules.Trim && f.Kind != batch.Typed && len(value) > 0 {
		value = trimLeft(value)
		f.Off += f.Len - uint32(len(value))
		value = trimRight(value)
		f.Len = uint32(len(value))
		blank = f.Len == 0
	}
	quoted := f.Kind == batch.Quoted
	if blank && !quoted && !c.forceNotNull ||
		len(value) == 0 && n.rules.EmptyIsNull ||
		quoted && c.forceNull && string(value) == n.rules.NullMarker ||
		(!quoted || !c.quotingProtects) && isOneOf(value, n.rules.NullIf) {
		*f = batch.Field{Kind: batch.Null}
	}
}

func isOneOf(value []byte, list []string) bool {
	for _, s := range list {
		if string(value) == s {
			return true
		}
	}
	return false
}

// trim strips blanks, tabs and no-break spaces.
func trim(v []byte) []byte { return trimRight(trimLeft(v)) }

func trimLeft(v []byte) []byte {
	for {
		switch {
		case len(v) > 0 && (v[0] == ' ' || v[0] == '\t'):
			v = v[1:]
		case hasPrefix(v, noBreakSpace):
			v = v[len(noBreakSpace):]
		case hasPrefix(v, narrowNoBreakSpace):
			v = v[len(narrowNoBreakSpace):]
		default:
			return v
		}
	}
}

func trimRight(v []byte) []byte {
	for {
		switch last := len(v) - 1; {
		case last >= 0 && (v[last] == ' ' || v[last] == '\t'):
			v = v[:last]
		case hasSuffix(v, noBreakSpace):
			v = v[:len(v)-len(noBreakSpace)]
		case hasSuffix(v, narrowNoBreakSpace):
			v = v[:len(v)-len(narrowNoBreakSpace)]
		default:
			return v
		}
	}
}
