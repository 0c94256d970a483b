package scan

// general scans a byte at a time. It gives the same Blocks as the kernels, and
// also knows long delimiters, runs of blanks, comments, padded quotes and escapes that count only in quotes.
type general struct {
	Dialect
	delimiter, comment token

	recent uint64 // the last eight bytes, the newest lowest
	plain  int    // how many of them, in this field, were neither quoted nor escaped
	length int    // bytes in this field
	// closedAt is length as of the last closing quote, or 0.
	closedAt int

	firstField, onlySpaces, inQuote, inComment bool
	escaped, dirty, afterCR, afterEndCR        bool
}

// token is a short string, packed like general.recent.
type token struct {
	word, mask uint64
	length     int
}

func newToken(text string) token {
	t := token{length: len(text)}
	for i := range len(text) {
		t.word, t.mask = t.word<<8|uint64(text[i]), t.mask<<8|0xff
	}
	return t
}

func newGeneral(d Dialect) general {
	return general{Dialect: d, delimiter: newToken(d.Delimiter), comment: newToken(d.Comment), firstField: true, onlySpaces: true}
}

func (g *general) scan(s *state, dst []Block, data []byte) {
	for i := range dst {
		var b Block
		for j, c := range data[i*BlockSize:][:BlockSize] {
			if c-1 >= 127 {
				s.unusual = 1
			}
			g.step(&b, 1<<j, c)
		}
		dst[i] = b
	}
	s.inQuote = allIf(g.inQuote)
}

func (g *general) step(b *Block, bit uint64, c byte) {
	isBreak, endsCRLF := c == '\r' || c == '\n', c == '\n' && g.afterEndCR
	if isBreak && (c == '\r' || !g.afterCR) {
		b.Lines |= bit
	}
	g.afterCR, g.afterEndCR = c == '\r', false
	if endsCRLF {
		return
	}
	g.recent = g.recent<<8 | uint64(c)
	g.length++
	switch {
	case g.escaped:
		g.escaped = false
	case isBreak && !g.inQuote:
		b.Ends |= bit
		g.endField(b, bit, 1)
		g.firstField, g.afterEndCR = true, g.afterCR
		return
	case g.inComment:
	case c == g.Escape && c != 0 && (g.inQuote || !g.EscapeInQuotes):
		g.escaped, g.dirty, g.plain = true, true, 0
	case c == g.Quote && c != 0 && g.inQuote:
		g.inQuote, g.closedAt = false, g.length
	case g.inQuote:
	case c == g.Quote && c != 0 && g.mayOpen():
		g.inQuote, g.plain = true, 0
		g.dirty = g.dirty || g.length > 1
	case g.Blanks && (c == ' ' || c == '\t'):
		if g.length--; g.length > 0 {
			g.endField(b, bit, 0)
		}
		return
	default:
		g.plain++
		if g.firstField && g.length == g.comment.length && g.ends(g.comment) {
			g.inComment = true
		} else if g.ends(g.delimiter) && !g.Blanks {
			g.endField(b, bit, g.delimiter.length)
			return
		}
	}
	g.onlySpaces = g.onlySpaces && c == ' '
}

// mayOpen reports whether the quote just seen starts its field or doubles a closing quote.
func (g *general) mayOpen() bool {
	return g.QuoteAnywhere || g.length == g.closedAt+1 || g.PaddedQuotes && g.onlySpaces
}

func (g *general) ends(t token) bool { return g.plain >= t.length && g.recent&t.mask == t.word }

func (g *general) endField(b *Block, bit uint64, sepLength int) {
	b.Seps |= bit
	if g.dirty || g.closedAt > 0 && g.closedAt != g.length-sepLength {
		b.Dirty |= bit
	}
	g.plain, g.length, g.closedAt = 0, 0, 0
	g.firstField, g.onlySpaces, g.inComment, g.dirty = false, true, false, false
}
