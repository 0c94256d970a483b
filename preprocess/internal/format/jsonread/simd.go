package jsonread

// BenchmarkRead compares the two ways of reading. simdjson-go converts every
// number and writes a tape for every token, which on ordinary records takes
// three times as long as all that the scanner does. It draws level, and at best
// is a fifth ahead, only on prose: long strings with a few escapes, which it
// decodes 32 bytes at a time. So it reads a batch when nearly all of the batch
// before was prose.
const (
	proseLen       = 8 << 10 // the least length of such a string
	proseEscapeGap = 64      // the least average distance between its escapes
	proseEighths   = 7       // the share of a batch that counts as nearly all
)

// isProse takes the length of a string with escapes, as written and as decoded.
func isProse(written, decoded int) bool {
	return written >= proseLen && written-decoded <= written/proseEscapeGap
}

// simdPath decides which batches simdjson-go reads.
type simdPath struct {
	parser  simdParser
	usable  bool // the CPU and the layout of the input allow it
	chosen  bool // it is to read the next batch
	records int  // how many it has read
}

// choose takes the bytes read for a batch, and how many of them were prose.
func (p *simdPath) choose(size, prose int) { p.chosen = prose > size/8*proseEighths }
