package split

import (
	"cmp"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
)

// Chunk sizes, unless option chunk_size fixes one. A program start costs some
// milliseconds, so chunks are large. The first are small so that workers start
// at once, and the last so that they end together.
const (
	smallestChunk = 3 << 20
	firstChunk    = 8 << 20
	largestChunk  = 64 << 20
)

// A tolerant load rolls a failed chunk back, which leaves dead rows. So its
// first round is a small probe of the input, and no chunk is large.
const (
	probeShare      = 16
	smallestProbe   = 32 << 10
	largestProbe    = 1 << 20
	largestTolerant = 16 << 20
)

// A chunk that is held in memory is smaller.
const (
	bufferedChunk         = 4 << 20
	tolerantBufferedChunk = 1 << 20
)

// So is a piece, since two are on disk for each worker.
const (
	smallestPiece = 2 << 20
	largestPiece  = 32 << 20
)

// balancedSize returns the size of the chunks in the round that starts at the cursor.
func balancedSize(p *plan.Plan, at Cursor, workers int) int64 {
	if p.Options.ChunkSize > 0 {
		return int64(p.Options.ChunkSize)
	}
	firstRound := at.Size == 0
	share := WorkLeft(p, at) / int64(workers)
	largest := int64(largestChunk)
	if p.Options.Tolerant {
		if firstRound {
			return min(max(share/probeShare, smallestProbe), largestProbe)
		}
		largest = largestTolerant
	}
	if workers == 1 {
		return largest
	}
	size := share + 1
	if size > 2*smallestChunk {
		size = max(size*4/5, smallestChunk) // keep some back, for whichever worker is ahead
	}
	if firstRound {
		return min(size, firstChunk)
	}
	return min(max(size, smallestChunk/2), largest)
}

// bufferedSize returns the size of the chunks that are held in memory.
func bufferedSize(p *plan.Plan) int64 {
	switch {
	case p.Options.ChunkSize > 0:
		return int64(p.Options.ChunkSize)
	case p.Options.Tolerant:
		return tolerantBufferedChunk
	}
	return bufferedChunk
}

// smallestFed returns the content that a file must exceed to be cut into pieces.
func smallestFed(p *plan.Plan) int64 { return cmp.Or(int64(p.Options.ChunkSize), 2*smallestPiece) }

// pieceSize returns the size of the piece at the front of r. Pieces grow, and shrink again towards the end.
func pieceSize(p *plan.Plan, f plan.File, r plan.Range, workers int) int64 {
	switch {
	case p.Options.ChunkSize > 0:
		return int64(p.Options.ChunkSize)
	case p.Options.Tolerant && r.From.Offset < int64(workers)*largestProbe:
		return largestProbe
	}
	from, to := offsets(r, f)
	done := r.From.Offset
	left := int64(float64(to-from) * float64(done) / float64(max(from, 1)))
	size := max(min(2*done, left)/int64(workers), smallestPiece)
	if p.Options.Tolerant || workers > 2 {
		return min(size, largestPiece/2)
	}
	return min(size, largestPiece)
}

// mostRead returns how far to look for the end of a chunk of about size bytes, if all that is read must be kept.
func mostRead(size int64, recordLimit int) int64 { return size + int64(recordLimit) + 4*batch.Size }
