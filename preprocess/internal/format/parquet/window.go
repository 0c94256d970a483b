package parquet

import (
	"cmp"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// A read may be a request over the network, so reads are large. The columns of a reader share readAhead bytes.
const (
	readAhead      = 4 << 20
	smallestWindow = 64 << 10
	// smallGap is read and dropped, rather than to start another read after it.
	smallGap = 32 << 10
)

// window holds the next bytes of a column chunk.
type window struct {
	file *source.Random
	// size is how much is read at once, unless a page is larger.
	size int64
	// data is what has been read from offset on. It lies in buffer, or in what prefetch has read.
	data, buffer []byte
	offset       int64
	// end is where the chunk claims to end. Some writers understate that, so only limit is binding.
	end, limit int64
}

// peek returns the next bytes: at least size, or all up to the limit.
func (w *window) peek(size int) ([]byte, error) {
	have := len(w.data)
	want := int(min(max(int64(size), min(w.size, w.end-w.offset)), w.limit-w.offset))
	if have >= size || have >= want {
		return w.data, nil
	}
	w.buffer = resized(w.buffer, want)
	copy(w.buffer, w.data)
	w.data = w.buffer
	return w.data, readAt(w.file, w.data[have:], w.offset+int64(have))
}

// take returns the next size bytes, which must lie before the limit. If they are many, it puts them in spare.
func (w *window) take(size int, spare *[]byte) ([]byte, error) {
	if size <= len(w.data) || int64(size) <= w.size {
		data, err := w.peek(size)
		w.skip(size)
		return data[:size], err
	}
	*spare = resized(*spare, size)
	have := copy(*spare, w.data)
	from := w.offset + int64(have)
	w.data, w.offset = nil, w.offset+int64(size)
	return *spare, readAt(w.file, (*spare)[have:], from)
}

// skip passes over bytes that peek has returned.
func (w *window) skip(size int) {
	w.data = w.data[size:]
	w.offset += int64(size)
}

// prefetch fills the windows whose chunks they can hold whole, with one read for each run of neighbours.
// It returns buffer, which it may have grown.
func prefetch(windows []*window, buffer []byte) ([]byte, error) {
	windows = slices.DeleteFunc(windows, func(w *window) bool { return w.end-w.offset > w.size })
	slices.SortFunc(windows, func(a, b *window) int { return cmp.Compare(a.offset, b.offset) })
	type run struct {
		from, to int64
		windows  []*window
	}
	var runs []run
	var size int64
	for _, w := range windows {
		if len(runs) == 0 || w.offset > runs[len(runs)-1].to+smallGap {
			runs = append(runs, run{from: w.offset, to: w.offset})
		}
		r := &runs[len(runs)-1]
		size += max(w.end-r.to, 0)
		r.to, r.windows = max(r.to, w.end), append(r.windows, w)
	}
	buffer = resized(buffer, int(size))
	free := buffer
	for _, r := range runs {
		if err := readAt(r.windows[0].file, free[:r.to-r.from], r.from); err != nil {
			return buffer, err
		}
		for _, w := range r.windows {
			w.data = free[w.offset-r.from : w.end-r.from]
		}
		free = free[r.to-r.from:]
	}
	return buffer, nil
}
