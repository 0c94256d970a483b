package scan

import "strings"

type result struct {
	marks   []Mark
	lines   []int
	inQuote bool
	ascii   bool
}

// oracle reads field by field, with lookahead and no carried state.
func oracle(d Dialect, text string) result {
	r := result{ascii: true}
	for i := range len(text) {
		if text[i] == '\r' || text[i] == '\n' && (i == 0 || text[i-1] != '\r') {
			r.lines = append(r.lines, i)
		}
		r.ascii = r.ascii && text[i] > 0 && text[i] < 128
	}
	for i, first := 0, true; i < len(text); {
		end, dirty, open := oracleField(d, text, i, first)
		if r.inQuote = open; end >= len(text) {
			break
		}
		mark := Mark(0)
		if dirty {
			mark = 1
		}
		if first = text[end] == '\r' || text[end] == '\n'; first {
			r.marks, i = append(r.marks, Mark(end)<<2|2|mark), end+1
			if strings.HasPrefix(text[end:], "\r\n") {
				i++
			}
		} else {
			i = end + len(d.Delimiter)
			r.marks = append(r.marks, Mark(i-1)<<2|mark)
		}
	}
	return r
}

func oracleField(d Dialect, text string, start int, first bool) (end int, dirty, open bool) {
	if first && d.Comment != "" && strings.HasPrefix(text[start:], d.Comment) {
		return start + strings.IndexAny(text[start:]+"\n", "\r\n"), false, false
	}
	closed := -1
	for end = start; end < len(text); end++ {
		c := text[end]
		isQuote := d.Quote != 0 && c == d.Quote
		switch {
		case d.Escape != 0 && c == d.Escape && (open || !d.EscapeInQuotes):
			dirty = true
			end++
		case open:
			open, closed = !isQuote, end
		case c == '\r' || c == '\n' || strings.HasPrefix(text[end:], d.Delimiter):
			return end, dirty || closed >= 0 && closed != end-1, false
		case isQuote:
			padded := d.PaddedQuotes && strings.Trim(text[start:end], " ") == ""
			if open = end == start || closed == end-1 || padded || d.QuoteAnywhere; open && end != start {
				dirty = true
			}
		}
	}
	return end, dirty, open
}
