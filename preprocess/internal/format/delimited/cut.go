package delimited

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"math/bits"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/scan"
)

// cutter counts records and lines without keeping them.
type cutter struct {
	dialect *Dialect
	size    int64
	whole   batch.Span // up to the last record end
	lines   int64      // up to the end of the last block
	marker  bool
}

// Cut measures the records at the front of src, which starts with one, through
// the first that reaches size bytes. It takes constant memory.
//
// It does not cut after what may be an end marker, since only a Reader can tell.
func Cut(src io.Reader, d Dialect, size int64) (batch.Span, error) {
	const behind = len(endMarker)
	window := int(min(size/scan.BlockSize+8, batch.Size/2/scan.BlockSize)) * scan.BlockSize
	buf := make([]byte, behind+window)
	in := bufio.NewReaderSize(src, 16) // for a look at the next byte; large reads bypass it
	c, scanner := cutter{dialect: &d, size: size}, d.scanner()
	var blocks []scan.Block
	for offset := int64(0); ; offset += int64(window) {
		n, err := batch.ReadFull(in, buf[behind:])
		if err != nil && !errors.Is(err, io.EOF) {
			return batch.Span{}, err
		}
		blocks = scanner.Scan(blocks[:0], buf[behind:behind+n])
		reached := c.count(blocks, offset, buf)
		if end := int(c.whole.Bytes - offset); end > 0 && buf[behind+end-1] == '\r' {
			next := buf[behind+end : behind+n]
			if len(next) == 0 {
				next, _ = in.Peek(1) // an error shows again when the chunk is read
			}
			if len(next) > 0 && next[0] == '\n' {
				c.whole.Bytes++
			}
		}
		open := offset + int64(n) - c.whole.Bytes
		switch {
		case reached:
			return c.whole, nil
		case open > int64(d.MaxRecord) && c.whole.Bytes == 0:
			return batch.Span{}, batch.TooLarge(d.MaxRecord)
		case open > int64(d.MaxRecord) && !c.marker:
			return c.whole, nil
		case err != nil:
			return c.rest(open), nil
		}
		copy(buf, buf[window:])
	}
}

// count takes in the blocks at offset, and reports whether c.size is reached.
// buf holds their bytes, after as many earlier ones as an end marker has.
func (c *cutter) count(blocks []scan.Block, offset int64, buf []byte) bool {
	findMarker := c.dialect.hasEndMarker() && bytes.IndexByte(buf, endMarker[0]) >= 0
	first := 0
	if !findMarker && offset+int64(len(blocks)*scan.BlockSize) < c.size {
		first = c.skim(blocks)
	}
	for i := first; i < len(blocks); i++ {
		ends, lines := blocks[i].Ends, blocks[i].Lines
		if ends != 0 {
			for rest := ends; findMarker && rest != 0; rest &= rest - 1 {
				if at := i*scan.BlockSize + bits.TrailingZeros64(rest); string(buf[at:at+len(endMarker)]) == endMarker {
					c.marker, c.size = true, math.MaxInt64
				}
			}
			base := offset + int64(i*scan.BlockSize)
			if early := c.size - 1 - base; early < scan.BlockSize {
				late := ends &^ (1<<max(early, 0) - 1)
				ends &= late ^ (late - 1)
			}
			through := bits.Len64(ends)
			c.whole.Bytes = base + int64(through)
			c.whole.Records += int64(bits.OnesCount64(ends))
			c.whole.Lines = c.lines + int64(bits.OnesCount64(lines<<(scan.BlockSize-through)))
			if c.whole.Bytes >= c.size {
				return true
			}
		}
		c.lines += int64(bits.OnesCount64(lines))
	}
	return false
}

// skim only adds up the blocks before the last that ends a record, which needs no branch. It returns their number.
func (c *cutter) skim(blocks []scan.Block) (n int) {
	for n = max(len(blocks)-1, 0); n > 0 && blocks[n].Ends == 0; {
		n--
	}
	var records, lines int
	for i := range blocks[:n] {
		records, lines = records+bits.OnesCount64(blocks[i].Ends), lines+bits.OnesCount64(blocks[i].Lines)
	}
	c.whole.Records, c.lines = c.whole.Records+int64(records), c.lines+int64(lines)
	return n
}

// rest returns all of the input, whose last open bytes have no line end.
func (c *cutter) rest(open int64) batch.Span {
	all := batch.Span{Bytes: c.whole.Bytes + open, Lines: c.lines, Records: c.whole.Records, Last: true}
	if open > 0 {
		all.Records++
	}
	if c.marker {
		all.Records = batch.Uncounted
	}
	return all
}
