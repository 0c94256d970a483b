package aside

import "github.com/pgchute/pgchute/preprocess"

// Care is how warily a chunk is loaded. A tolerant load tries a failed chunk again with more.
type Care int

// The levels of Care, each slower than the one before.
const (
	// Direct rows go straight to the target.
	Direct Care = iota
	// Staged rows go to a stage, to be merged.
	Staged
	// Judged rows are all set aside, to be parsed one by one.
	Judged
)

// ordinalBits is how much of an ordinal counts records. The rest is the chunk's number.
const ordinalBits = 40

// Manner returns how to emit a chunk. setAside serves only a tolerant load.
func (c Care) Manner(number int, tolerant bool, setAside func(*preprocess.Aside) error) preprocess.Manner {
	m := preprocess.Manner{Origin: c > Direct, Base: int64(number) << ordinalBits}
	if tolerant {
		m.Aside, m.Raw, m.AllAside = setAside, c > Direct, c == Judged
	}
	return m
}
