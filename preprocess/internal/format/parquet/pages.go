package parquet

import (
	"errors"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// page is a run of a leaf's entries. An entry is a value, or a NULL or an empty list at some level above the leaf.
type page struct {
	entries int
	// These have a level for each entry. repeats is empty outside lists, and defined if every entry is a value.
	repeats, defined []int32
	values           values
}

// pages reads the column chunks of one leaf, a page at a time.
type pages struct {
	leaf   *node
	codecs *codecs
	window window
	codec  meta.CompressionCodec
	// left counts the chunk's entries after those of the page.
	left int64
	page

	// A dictionary outlasts the pages, so it shares no buffer with them.
	decoder, dictionaryDecoder valueDecoder
	dictionary                 *values
	// These hold the page and the dictionary, decompressed.
	content, dictionaryContent []byte
	// held is the size of these buffers, and allHeld that for all the leaves of the reader.
	held    int64
	allHeld *int64
}

// open moves to a chunk of a row group with so many rows.
func (p *pages) open(chunk *meta.ColumnChunk, rows int64) error {
	c, w := &chunk.MetaData, &p.window
	w.data, w.offset = nil, startOf(c)
	switch {
	case chunk.CryptoMetadata.Value != nil:
		return encrypted()
	case chunk.FilePath != "":
		return fault.New(fault.NotSupported, "the Parquet file only describes data that lies in other files")
	case c.Type != p.leaf.physical || c.NumValues < rows || p.leaf.repeats == 0 && c.NumValues != rows:
		return damaged("a row group of %d rows has %d values of type %s for field %q",
			rows, c.NumValues, c.Type, p.leaf.name)
	case w.offset < int64(len(magic)) || c.TotalCompressedSize < 0 || c.TotalCompressedSize > w.limit-w.offset:
		return damaged("field %q lies outside the file", p.leaf.name)
	}
	w.end = w.offset + c.TotalCompressedSize
	p.codec, p.left, p.entries, p.dictionary = c.Codec, c.NumValues, 0, nil
	return nil
}

// next reads the next page that has entries.
func (p *pages) next() error {
	if p.left == 0 {
		return damaged("field %q has fewer rows than its row group", p.leaf.name)
	}
	for p.entries = 0; p.entries == 0; {
		header, stored, err := p.readStored()
		switch size := int(header.UncompressedPageSize); {
		case err != nil:
		case header.Type == meta.DictionaryPage && header.DictionaryPageHeader.Valid:
			err = p.readDictionary(&header.DictionaryPageHeader.V, stored, size)
		case header.Type == meta.DataPage && header.DataPageHeader.Valid:
			err = p.readV1(&header.DataPageHeader.V, stored, size)
		case header.Type == meta.DataPageV2 && header.DataPageHeaderV2.Valid:
			err = p.readV2(&header.DataPageHeaderV2.V, stored, size)
		case header.Type != meta.IndexPage:
			err = damaged("field %q has a page of an unknown type", p.leaf.name)
		}
		if err != nil {
			return err
		}
	}
	return p.countHeld()
}

// countHeld fails once the reader's pages are too large together, as a few bytes can decode to a whole page.
func (p *pages) countHeld() error {
	d := &p.decoder
	held := int64(cap(p.window.buffer) + cap(p.content) + cap(p.dictionaryContent) + cap(d.data))
	held += 4 * int64(cap(p.repeats)+cap(p.defined)+cap(d.numbers))
	held += 8 * int64(cap(d.spans)+cap(d.wide)+cap(p.dictionaryDecoder.spans))
	*p.allHeld += held - p.held
	p.held = held
	if *p.allHeld > maxHeld {
		return tooLarge("the decoded size of one Parquet page for each column", *p.allHeld, maxHeld).
			WithHint(hintRewrite)
	}
	return nil
}

// readStored returns the next page as the file has it, which is valid until any column reads another.
func (p *pages) readStored() (header meta.PageHeader, stored []byte, err error) {
	if err := p.readHeader(&header); err != nil {
		return header, nil, err
	}
	size := int(header.CompressedPageSize)
	if size < 0 || header.UncompressedPageSize < 0 || int64(size) > p.window.limit-p.window.offset {
		return header, nil, damaged("a page of field %q lies outside the file", p.leaf.name)
	}
	if largest := max(size, int(header.UncompressedPageSize)); largest > p.decoder.limit {
		return header, nil, tooLarge("the size of a Parquet page", int64(largest), int64(p.decoder.limit)).
			WithHint(hintRewrite + " Option max_record raises the limit.")
	}
	if stored, err = p.window.take(size, &p.codecs.stored); err != nil {
		return header, nil, err
	}
	if header.CRC != 0 && crc32.ChecksumIEEE(stored) != uint32(header.CRC) {
		return header, nil, damaged("a page of field %q does not match its checksum", p.leaf.name)
	}
	return header, stored, nil
}

func (p *pages) readHeader(header *meta.PageHeader) error {
	for want := 1; ; {
		data, err := p.window.peek(want)
		if err != nil {
			return err
		}
		size, err := decodeThrift(data, header)
		if err == nil {
			p.window.skip(size)
			return nil
		}
		// Its length is known only once all of it has been read.
		if !errors.Is(err, io.ErrUnexpectedEOF) || len(data) < want || len(data) >= maxPageHeader {
			return damaged("the header of a page of field %q cannot be read (%v)", p.leaf.name, err)
		}
		want = 2*len(data) + 1<<10
	}
}

func checkCount(count int32) error {
	switch {
	case count < 0:
		return damaged("a page claims %d values", count)
	case count > maxPageValues:
		return tooLarge("the number of values in a Parquet page", int64(count), maxPageValues).WithHint(hintRewrite)
	}
	return nil
}

func (p *pages) readDictionary(header *meta.DictionaryPageHeader, stored []byte, size int) (err error) {
	if err := checkCount(header.NumValues); err != nil {
		return err
	}
	if header.Encoding != meta.Plain && header.Encoding != plainDictionary {
		return damaged("a dictionary has encoding %s", header.Encoding)
	}
	if p.dictionaryContent, err = p.codecs.decompress(p.codec, p.dictionaryContent, stored, size); err != nil {
		return err
	}
	p.dictionary = new(p.dictionaryDecoder.plain(p.dictionaryContent, int(header.NumValues)))
	return nil
}

// start begins a page of count entries.
func (p *pages) start(count int32) error {
	if err := checkCount(count); err != nil {
		return err
	}
	if int64(count) > p.left {
		return damaged("field %q has more values than its row group says", p.leaf.name)
	}
	p.entries = int(count)
	p.left -= int64(count)
	return nil
}

// readV1 takes a page whose levels are compressed together with its values.
func (p *pages) readV1(header *meta.DataPageHeader, stored []byte, size int) (err error) {
	if err := p.start(header.NumValues); err != nil || p.entries == 0 {
		return err
	}
	if p.content, err = p.codecs.decompress(p.codec, p.content, stored, size); err != nil {
		return err
	}
	rest := p.cutLevels(&p.repeats, p.content, header.RepetitionLevelEncoding, p.leaf.repeats)
	rest = p.cutLevels(&p.defined, rest, header.DefinitionLevelEncoding, p.leaf.present)
	p.values = p.decoder.decode(header.Encoding, rest, p.countValues(), p.dictionary)
	return nil
}

func (p *pages) cutLevels(levels *[]int32, src []byte, encoding meta.Encoding, highest int32) (rest []byte) {
	switch {
	case highest == 0:
		return src
	case encoding == meta.BitPacked:
		*levels = resized(*levels, p.entries)
		return unpackHighFirst(*levels, src, bits.Len32(uint32(highest)))
	}
	runs, rest := cutSized(src)
	p.unpackLevels(levels, runs, highest)
	return rest
}

// readV2 takes a page whose levels precede what is compressed.
func (p *pages) readV2(header *meta.DataPageHeaderV2, stored []byte, size int) (err error) {
	if err := p.start(header.NumValues); err != nil || p.entries == 0 {
		return err
	}
	repeats, stored := cut(stored, uint64(header.RepetitionLevelsByteLength))
	defined, stored := cut(stored, uint64(header.DefinitionLevelsByteLength))
	if size -= len(repeats) + len(defined); size < 0 {
		return damaged("a page is smaller than its levels")
	}
	// The copies have slack after them.
	p.content = append(resized(p.content, len(repeats)+slack)[:0], repeats...)
	p.unpackLevels(&p.repeats, p.content, p.leaf.repeats)
	p.content = append(resized(p.content, len(defined)+slack)[:0], defined...)
	p.unpackLevels(&p.defined, p.content, p.leaf.present)
	codec := p.codec
	if header.IsCompressed.Valid && !header.IsCompressed.V {
		codec = meta.Uncompressed
	}
	if p.content, err = p.codecs.decompress(codec, p.content, stored, size); err != nil {
		return err
	}
	p.values = p.decoder.decode(header.Encoding, p.content, p.countValues(), p.dictionary)
	return nil
}

func (p *pages) unpackLevels(levels *[]int32, runs []byte, highest int32) {
	*levels = (*levels)[:0]
	if highest > 0 && (levels == &p.repeats || !isOneRun(runs, p.entries, highest)) {
		*levels = resized(*levels, p.entries)
		unpackRuns(*levels, runs, bits.Len32(uint32(highest)))
		if slices.Max(*levels) > highest {
			panic(damaged("field %q has a level that its type does not", p.leaf.name))
		}
	}
}

// countValues returns the number of the page's entries that are values.
func (p *pages) countValues() (count int) {
	if len(p.defined) == 0 {
		return p.entries
	}
	for _, level := range p.defined {
		if level == p.leaf.present {
			count++
		}
	}
	if count == p.entries {
		p.defined = p.defined[:0]
	}
	return count
}
