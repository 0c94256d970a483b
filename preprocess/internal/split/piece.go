package split

import (
	"io"
	"os"

	"github.com/pgchute/pgchute/preprocess/internal/plan"
)

// Piece is a run of records in a file that is not Splittable. The ledger stores its JSON.
type Piece struct {
	plan.Range
	// Path names a copy of the records. Without one, the file is decoded from its start to reach them.
	Path string `json:"path,omitempty"`
}

// wholePiece returns the chunk that is all of r, which lies within f. It has no copy.
func wholePiece(p *plan.Plan, f plan.File, r plan.Range) Chunk {
	chunk := WholeFile(p, f.Index)
	chunk.Piece = &Piece{Range: r}
	chunk.Line = max(r.From.Line, int64(f.Preamble())+1)
	chunk.First = r.From.Offset == 0
	chunk.Last = r.To.File > f.Index
	return chunk
}

// inFirstFile returns the part of r that lies in the file where it starts.
func inFirstFile(r plan.Range) plan.Range {
	if r.To.File > r.From.File {
		r.To = plan.Boundary{File: r.From.File + 1}
	}
	return r
}

func (piece *Piece) open(f plan.File) (io.ReadCloser, error) {
	if piece.Path != "" {
		return os.Open(piece.Path)
	}
	body, err := openAt(f, piece.From.Offset)
	if err != nil {
		return nil, err
	}
	body.Reader = upToEndOf(piece.Range, body.Reader)
	return body, nil
}

// upToEndOf limits a file's records, which are about to be read at the start of r, to those in r.
func upToEndOf(r plan.Range, records io.Reader) io.Reader {
	if r.To.File > r.From.File {
		return records
	}
	return io.LimitReader(records, r.To.Offset-r.From.Offset)
}
