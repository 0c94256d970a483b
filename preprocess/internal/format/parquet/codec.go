package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	meta "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

var errOtherSize = errors.New("it has another size than its header says")

// codecs holds the decompressors that the columns of a reader share. None writes more than a page's header claims.
type codecs struct {
	zstd *zstd.Decoder
	gzip gzip.Reader
	// stored holds a large page until it is decompressed.
	stored []byte
}

// decompress returns the size bytes that src holds, in the room of dst.
func (c *codecs) decompress(codec meta.CompressionCodec, dst, src []byte, size int) (_ []byte, err error) {
	// The slack lets zstd and bitpack use their fastest loops.
	dst = resized(dst, size+slack)[:size]
	n := size
	switch {
	case size == 0: // writers differ on how nothing is compressed
	case codec == meta.Uncompressed:
		copy(dst, src)
		n = len(src)
	case codec == meta.Snappy:
		if n, err = s2.DecodedLen(src); err == nil && n == size {
			_, err = s2.Decode(dst, src)
		}
	case codec == meta.Zstd:
		n, err = c.decompressZstd(dst, src)
	case codec == meta.Gzip:
		if err = c.gzip.Reset(bytes.NewReader(src)); err == nil {
			err = readExactly(&c.gzip, dst)
		}
	case codec == meta.Brotli:
		err = readExactly(brotli.NewReader(bytes.NewReader(src)), dst)
	case codec == meta.Lz4 && decompressHadoopLZ4(dst, src):
	case codec == meta.Lz4 || codec == meta.Lz4Raw:
		n, err = lz4.UncompressBlock(src, dst)
	default:
		return nil, fault.New(fault.NotSupported, "the Parquet file is compressed with %s, which pgchute does not read",
			codec).WithHint("Write it again with snappy or zstd.")
	}
	if err == nil && n != size {
		err = errOtherSize
	}
	if err != nil {
		return nil, damaged("a page cannot be decompressed (%v)", err)
	}
	return dst, nil
}

func (c *codecs) decompressZstd(dst, src []byte) (n int, err error) {
	if c.zstd == nil {
		c.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return 0, err
		}
	}
	out, err := c.zstd.DecodeAll(src, dst[:0])
	if len(out) == len(dst) && &out[0] != &dst[0] {
		copy(dst, out)
	}
	return len(out), err
}

// readExactly also reads to the end of src, where any checksum is.
func readExactly(src io.Reader, dst []byte) error {
	if _, err := io.ReadFull(src, dst); err != nil {
		return err
	}
	_, err := io.ReadFull(src, make([]byte, 1))
	switch {
	case err == nil:
		return errOtherSize
	case errors.Is(err, io.EOF):
		return nil
	}
	return err
}

// decompressHadoopLZ4 takes blocks that each follow their two sizes. Other writers give a bare block the same name.
func decompressHadoopLZ4(dst, src []byte) (ok bool) {
	for len(src) >= 8 {
		size, stored := int64(binary.BigEndian.Uint32(src)), int64(binary.BigEndian.Uint32(src[4:]))
		if src = src[8:]; size > int64(len(dst)) || stored > int64(len(src)) {
			return false
		}
		if n, err := lz4.UncompressBlock(src[:stored], dst[:size]); err != nil || int64(n) != size {
			return false
		}
		dst, src = dst[size:], src[stored:]
	}
	return len(src) == 0 && len(dst) == 0
}

func (c *codecs) close() {
	if c.zstd != nil {
		c.zstd.Close()
	}
}
