package emit

import "github.com/pgchute/pgchute/preprocess/internal/batch"

// COPY gathers up to 1,000 rows before it stores them. It stores them sooner once they have 64 kB of text, but it does
// not count the bytes of binary rows. So where those are large, the rest of a chunk goes as text.
const (
	rowsHeldByCopy = 1000
	maxHeldBytes   = 64 << 20
)

// heldRows estimates what a binary COPY has gathered.
type heldRows struct {
	rows           int64
	bytes, largest int // of the input, and of its largest batch
}

// tooLarge leaves out the largest batch, as one large record takes no less memory as text.
func (h *heldRows) tooLarge() bool { return h.bytes-h.largest > maxHeldBytes }

// countHeld adds the rows that have been written from b. rowsBefore is the count of those from earlier batches.
func (e *emitter) countHeld(b *batch.Batch, rowsBefore int64) {
	h := e.held
	if e.outcome.Rows == rowsBefore {
		return
	}
	bytes := int(b.Rows[len(b.Rows)-1].End)
	if b.Table != nil {
		bytes = len(b.Data)
	}
	h.rows += e.outcome.Rows - rowsBefore
	h.bytes += bytes
	h.largest = max(h.largest, bytes)
	if h.rows >= rowsHeldByCopy {
		*h = heldRows{}
	}
}
