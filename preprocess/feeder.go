package preprocess

import "github.com/pgchute/pgchute/preprocess/internal/split"

// Feeder makes the chunks of a Plan for other processes, as Split does. But it also divides the large
// files that can only be read from their start: compressed or UTF-16 files, and JSON arrays.
// It decodes those once, and writes the records of each of their chunks to a file that Emit reads.
type Feeder struct{ feeder *split.Feeder }

// NewFeeder returns nil if Split would keep the workers as busy. commitsChunks says that a chunk may commit before
// its file has been read to the end. A compressed file is then checked for damage before its first chunk is cut.
func (p *Plan) NewFeeder(workers int, commitsChunks bool) *Feeder {
	feeder := split.NewFeeder(&p.plan, workers, commitsChunks)
	if feeder == nil {
		return nil
	}
	return &Feeder{feeder}
}

// Done reports whether no chunk follows.
func (f *Feeder) Done() bool { return f.feeder.Done() }

// Next returns the next chunk in the order of the input, or io.EOF. If the chunk needs a file, that is written at
// path, for the caller to remove once the chunk is loaded. A failure to write it is no [Error].
func (f *Feeder) Next(path string) (Chunk, error) { return f.feeder.Next(path) }

// Close releases the file being cut. Chunks stay valid.
func (f *Feeder) Close() { f.feeder.Close() }
