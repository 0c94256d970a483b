package source

import (
	"github.com/zeebo/xxh3"
)

// A file's checksum is the XOR, over the blocks of sumBlock stored bytes, of
// each block's 64-bit XXH3 with its index, from 0, as the seed. The last block
// may be short, and an empty file gives 0. So parts of a file can be summed
// apart and in any order. Checksums are kept in databases: this must never change.
const sumBlock = 16 << 10

// Meter follows the reading of a range of stored bytes, and sums the blocks that start in it.
type Meter struct {
	file     *File
	from, to int64
	reached  int64 // where the latest read ended
	// The bytes from next up to end are still to be summed. partial is what precedes next in its block.
	next, end int64
	partial   []byte
	sum       uint64
}

// Metered returns a copy of f whose reads, which must not be concurrent, feed a Meter
// for the bytes from one offset up to another.
func (f *File) Metered(from, to int64) (*File, *Meter) {
	roundUp := func(off int64) int64 { return min((off+sumBlock-1)/sumBlock*sumBlock, f.Size) }
	metered := *f
	metered.meter = &Meter{file: f, from: from, to: to, next: roundUp(from), end: roundUp(to)}
	if m := metered.meter; f.HasChecksum() {
		// The range that has the first byte gives all of it.
		m.next, m.end = 0, 0
		if from == 0 && to > 0 {
			m.sum = uint64(f.object.Sum) ^ f.ChecksumMask
		}
	}
	return &metered, metered.meter
}

// HasChecksum reports whether f is an object whose checksum follows from its ETag, and so takes no reading.
func (f *File) HasChecksum() bool { return f.object != nil && f.object.Sum != 0 }

// Stored reports whether f is anything but a stream that is not spooled. Only those have a size and a checksum.
func (f *File) Stored() bool { return !f.Stream || f.spool != "" }

// Checksum reads all of a Stored file.
func (f *File) Checksum() (int64, error) {
	_, m := f.Metered(0, f.Size)
	return m.Sum()
}

// Consumed returns how far into the range reading has come.
func (m *Meter) Consumed() int64 { return max(min(m.reached, m.to)-m.from, 0) }

// Sum reads what the Meter has not seen of its blocks, and returns their share of the checksum.
func (m *Meter) Sum() (int64, error) {
	if m.next == m.end {
		return int64(m.sum), nil
	}
	s, err := m.file.openStored()
	if err != nil {
		return 0, err
	}
	defer func() { _ = s.Close() }()
	if err := m.catchUp(s, m.end); err != nil {
		return 0, err
	}
	return int64(m.sum), s.verify()
}

func (m *Meter) catchUp(s store, to int64) error {
	for buf := make([]byte, min(to-m.next, 8*sumBlock)); m.next < to; {
		n, err := s.readSome(buf[:min(int64(len(buf)), to-m.next)], m.next)
		if err != nil {
			return err
		}
		m.add(buf[:n])
	}
	return nil
}

// add takes the bytes at m.next.
func (m *Meter) add(p []byte) {
	for len(p) > 0 {
		index := m.next / sumBlock
		rest := int(min((index+1)*sumBlock, m.end) - m.next)
		block := p[:min(rest, len(p))]
		complete := len(block) == rest
		p, m.next = p[len(block):], m.next+int64(len(block))
		if !complete || len(m.partial) > 0 {
			m.partial = append(m.partial, block...)
			block = m.partial
		}
		if complete {
			m.sum ^= xxh3.HashSeed(block, uint64(index))
			m.partial = m.partial[:0]
		}
		if complete && index == 0 {
			m.sum ^= m.file.ChecksumMask
		}
	}
}

// meteredStore shows a Meter what is read.
type meteredStore struct {
	store
	meter *Meter
}

func (s meteredStore) readSome(p []byte, off int64) (int, error) {
	m := s.meter
	// Filling in a short gap, such as a preamble or a zip member's name, saves reading all that follows twice.
	if m.next < off && off < m.end && off-m.next <= 4*sumBlock {
		if err := m.catchUp(s.store, off); err != nil {
			return 0, err
		}
	}
	n, err := s.store.readSome(p, off)
	if m.reached = off + int64(n); off <= m.next && m.next < m.reached {
		m.add(p[m.next-off : min(m.reached, m.end)-off])
	}
	return n, err
}
