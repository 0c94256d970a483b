package source

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
)

// A reader that goes on where it stopped gets more and more fetched ahead of it, in blocks that come side by side.
const (
	smallestBlock = 64 << 10
	largestBlock  = 2 << 20
	// mostAhead is shared by a store's runs, of which a reader of columns has one for each.
	mostAhead = mostRequests * largestBlock
	mostRuns  = 512
	// mostHeld also counts what was fetched ahead of runs that may have ended.
	mostHeld = mostAhead + 4*largestBlock
)

// remoteStore reads an object, which every answer holds to its fingerprint.
type remoteStore struct {
	file *File
	// limit is how far it is of any use to fetch ahead.
	limit  int64
	ctx    context.Context
	cancel context.CancelFunc
	// fetches lets Close leave no request behind.
	fetches sync.WaitGroup

	runs  []*run        // the one that was read last comes last
	turns chan struct{} // has an element for each request that is under way
	spare [][]byte      // buffers of largestBlock bytes
	// Once ranges are known to be ignored, whole is the one download.
	noRanges bool
	whole    *download
	// unverified says that bytes have come since the version was last checked.
	unverified bool
}

// run is a series of reads, each of which follows the one before.
type run struct {
	start, end int64    // end is that of the last block
	blocks     []*block // those not yet read to their end
}

// block is a range that is being fetched. done is closed once data is filled or err is set.
type block struct {
	from, to int64
	data     []byte
	err      error
	done     chan struct{}
}

func openRemote(f *File) (store, error) {
	s := &remoteStore{file: f, limit: f.Size, noRanges: f.object.NoRanges}
	s.turns = make(chan struct{}, mostRequests)
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s, nil
}

func (s *remoteStore) size() (int64, error) { return s.file.Size, nil }

func (s *remoteStore) readSome(p []byte, off int64) (int, error) {
	if off >= s.file.Size {
		return 0, io.EOF
	}
	if s.file.front != nil {
		if front := s.file.front.Load(); front != nil && off < int64(len(*front)) {
			return copy(p, (*front)[off:]), nil
		}
	}
	// A web server may send a file that is being rewritten under its old ETag. An object of S3 is never rewritten.
	s.unverified = s.file.kind() == web{}
	if !s.noRanges {
		n, err := s.readBlock(p, off)
		if !errors.Is(err, errNoRanges) {
			return n, err
		}
		s.noRanges, s.runs = true, nil
	}
	if s.whole == nil || s.whole.off != off {
		if s.whole != nil {
			_ = s.whole.Close()
		}
		s.whole = newDownload(s.ctx, s.file, off, toEnd)
	}
	return s.whole.Read(p)
}

func (s *remoteStore) readBlock(p []byte, off int64) (int, error) {
	r := s.runAt(off)
	r.dropBefore(off)
	ahead := min(off-r.start, mostAhead/int64(len(s.runs)))
	size := min(max(ahead/2, int64(len(p)), smallestBlock), largestBlock)
	wanted := min(off+max(int64(len(p)), 1)+ahead, s.limit)
	for r.end < wanted && len(r.blocks) < mostRequests {
		b := s.newBlock(r.end, min(r.end+size, s.limit))
		r.blocks = append(r.blocks, b)
		r.end = b.to
		s.fetches.Go(func() { s.fetch(b) })
	}
	s.dropOldRuns()
	b := r.blocks[0]
	<-b.done
	if b.err != nil {
		return 0, b.err
	}
	n := copy(p, b.data[off-b.from:])
	if off+int64(n) == b.to && len(b.data) == largestBlock {
		s.spare = append(s.spare, b.data)
	}
	r.dropBefore(off + int64(n))
	return n, nil
}

func (s *remoteStore) newBlock(from, to int64) *block {
	b := &block{from: from, to: to, done: make(chan struct{})}
	if last := len(s.spare) - 1; last >= 0 && to-from == largestBlock {
		b.data, s.spare = s.spare[last], s.spare[:last]
	} else {
		b.data = make([]byte, to-from)
	}
	return b
}

// runAt returns the run that has off in its blocks or at their end, or else a new one.
func (s *remoteStore) runAt(off int64) *run {
	r := &run{start: off, end: off}
	has := func(r *run) bool { return off == r.end || len(r.blocks) > 0 && r.blocks[0].from <= off && off < r.end }
	if at := slices.IndexFunc(s.runs, has); at >= 0 {
		r = s.runs[at]
		s.runs = slices.Delete(s.runs, at, at+1)
	}
	s.runs = append(s.runs, r)
	return r
}

// dropOldRuns keeps the latest runs that are within mostRuns and mostHeld.
func (s *remoteStore) dropOldRuns() {
	var held int64
	for i, r := range slices.Backward(s.runs) {
		if len(r.blocks) > 0 {
			held += r.end - r.blocks[0].from
		}
		if held > mostHeld || len(s.runs)-i > mostRuns {
			s.runs = slices.Delete(s.runs, 0, i+1)
			return
		}
	}
}

func (r *run) dropBefore(off int64) {
	for len(r.blocks) > 0 && r.blocks[0].to <= off {
		r.blocks = slices.Delete(r.blocks, 0, 1)
	}
}

func (s *remoteStore) fetch(b *block) {
	defer close(b.done)
	s.turns <- struct{}{}
	defer func() { <-s.turns }()
	d := newDownload(s.ctx, s.file, b.from, b.to)
	defer d.Close()
	d.needsRange = b.to-b.from < s.file.Size
	_, b.err = io.ReadFull(d, b.data)
}

func (s *remoteStore) verify() error {
	if !s.unverified {
		return nil
	}
	d := newDownload(s.ctx, s.file, 0, 0)
	defer d.Close()
	err := d.checkVersion()
	s.unverified = err != nil
	return err
}

func (s *remoteStore) Close() error {
	s.cancel()
	s.fetches.Wait()
	if s.whole != nil {
		return s.whole.Close()
	}
	return nil
}
