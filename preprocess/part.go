package preprocess

import "github.com/pgchute/pgchute/preprocess/internal/batch"

// part returns the share of a splittable file that belongs to one of several
// parts. Each part makes the same cuts as those before it, so they agree on the boundaries.
func (p *Plan) part(file, part, parts int) (chunk Chunk, err error) {
	size := p.c.Files[file].Source.Size/int64(parts) + 1
	at := Cursor{File: file}
	for range part {
		if at.File != file {
			return Chunk{File: file, Through: file, Start: chunk.End, End: chunk.End, Line: chunk.LastLine + 1}, nil
		}
		if chunk, err = p.cut(&at, size); err != nil {
			return chunk, err
		}
		// A cut that stops short has met an overlong record. Going on would leave the file's end to no part.
		if at.File == file && chunk.End-chunk.Start < size {
			return chunk, batch.TooLarge(p.c.Options.RecordLimit()).AtLine(at.Line)
		}
	}
	return chunk, nil
}

// dealer returns a filter that keeps one part's turn of the rows, for a file that every part must read whole.
func dealer(part, parts int) func(*batch.Batch) {
	turn := 0
	return func(b *batch.Batch) {
		kept := b.Rows[:0]
		for _, row := range b.Rows {
			if turn = turn%parts + 1; turn == part {
				kept = append(kept, row)
			}
		}
		b.Rows = kept
	}
}
