package parquet

import (
	"cmp"
	"io"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// batchFields is how many fields a batch has at most, so that they stay in the CPU's cache.
const batchFields = 8 << 10

// column is a field of the file, as far as the current batch has it.
type column interface {
	appendText(dst []byte, row int) (_ []byte, isNull bool)
	encodes() bool
}

// reader is a format.TableReader.
type reader struct {
	file      *source.Random
	maxRecord int
	codecs    codecs
	// columns are by field, and nil for one that no column takes. Each is also among flats or nested.
	columns []column
	flats   []*flat
	nested  []*nested
	leaves  []*pages
	held    int64 // the bytes of their buffers

	// groups are still to be read, and left rows of the one before them.
	groups     []meta.RowGroup
	left       int64
	line       int64 // the number of the next row
	prefetched []byte
}

// Open implements format.Table.
func (f *File) Open(file *source.File, rows format.Rows) (format.TableReader, error) {
	random, err := file.OpenRandom()
	if err != nil {
		return nil, err
	}
	r := &reader{file: random, maxRecord: f.MaxRecord, columns: make([]column, f.Width()), line: rows.First}
	footer, err := readFooter(random)
	if err == nil {
		r.groups, err = groupsOf(footer, rows)
	}
	for _, c := range rows.Columns {
		if err != nil {
			break
		}
		if at := f.Positions[c.Field]; at < len(footer.fields) && footer.fields[at].name == f.Names[c.Field] {
			r.addColumn(footer.fields[at], c, rows.Encodes(c))
		} else {
			err = errChanged()
		}
	}
	if err != nil {
		_ = r.Close()
		return nil, err
	}
	for _, p := range r.leaves {
		p.window = window{file: random, size: max(readAhead/int64(len(r.leaves)), smallestWindow), limit: footer.start}
	}
	return r, nil
}

func errChanged() error { return fault.New(fault.FileChanged, "file changed after reading began") }

// groupsOf returns the row groups that have exactly the given rows.
func groupsOf(footer *footer, rows format.Rows) (groups []meta.RowGroup, err error) {
	next, wanted := int64(1), rows.First
	for _, g := range footer.groups {
		if g.NumRows > 0 && next == wanted && (rows.Last == 0 || next <= rows.Last) {
			groups = append(groups, g)
			wanted += g.NumRows
		}
		next += g.NumRows
	}
	if rows.Last == 0 && wanted != next || rows.Last > 0 && wanted != rows.Last+1 {
		return nil, errChanged()
	}
	return groups, nil
}

func (r *reader) addColumn(field *node, c batch.Column, encodes bool) {
	pagesOf := func(leaf *node) pages {
		decoder := valueDecoder{scalar: &leaf.scalar, limit: max(maxPage, r.maxRecord)}
		return pages{leaf: leaf, codecs: &r.codecs, decoder: decoder, dictionaryDecoder: decoder, allHeld: &r.held}
	}
	if field.shape == isScalar {
		f := &flat{pages: pagesOf(field), field: c.Field}
		f.bind(c.Type, encodes)
		r.columns[c.Field], r.flats, r.leaves = f, append(r.flats, f), append(r.leaves, &f.pages)
		return
	}
	n := &nested{root: field, field: c.Field, name: c.Name}
	for _, leaf := range field.leaves {
		s := &strand{pages: pagesOf(leaf)}
		n.strands, r.leaves = append(n.strands, s), append(r.leaves, &s.pages)
	}
	n.bind(c.Type, encodes)
	r.columns[c.Field], r.nested = n, append(r.nested, n)
}

// Read implements batch.Reader.
func (r *reader) Read(b *batch.Batch) error {
	if r.left == 0 && len(r.groups) == 0 {
		if err := r.file.Verify(); err != nil {
			return err
		}
		return io.EOF
	}
	err := r.read(b)
	if err != nil && fault.From(err).Code != fault.FileChanged {
		return fault.From(err).AtLine(r.line)
	}
	return err
}

func (r *reader) read(b *batch.Batch) (err error) {
	defer explain(r.file, &err)
	if r.left == 0 {
		if err := r.openGroup(); err != nil {
			return err
		}
	}
	rows := int(min(r.left, int64(batchFields/len(r.columns)+1)))
	for _, f := range r.flats {
		if rows, err = f.advance(rows); err != nil {
			return err
		}
	}
	if rows, err = r.keepNested(rows); err != nil {
		return err
	}
	if r.left -= int64(rows); r.left == 0 {
		if err := r.checkGroupEnd(); err != nil {
			return err
		}
	}
	b.StartTable(r, r.line, rows)
	if len(r.flats)+len(r.nested) < len(r.columns) {
		clear(b.Fields)
	}
	b.Clean = true
	for _, f := range r.flats {
		f.fill(b)
	}
	if rows == 1 && len(b.Data) > r.maxRecord+batch.Size {
		return tooLong(r.maxRecord)
	}
	r.fillNested(b)
	r.line += int64(rows)
	return nil
}

func tooLong(limit int) error { return batch.TooLarge(limit).WithHint("Raise option max_record.") }

func (r *reader) openGroup() (err error) {
	g := &r.groups[0]
	r.groups, r.left = r.groups[1:], g.NumRows
	var windows []*window
	for _, p := range r.leaves {
		if err := p.open(&g.Columns[p.leaf.column], g.NumRows); err != nil {
			return err
		}
		windows = append(windows, &p.window)
	}
	r.prefetched, err = prefetch(windows, r.prefetched)
	return err
}

// checkGroupEnd fails if a nested field has entries that no row has taken.
func (r *reader) checkGroupEnd() error {
	for _, n := range r.nested {
		for _, s := range n.strands {
			if s.left > 0 || s.inPage.entry < s.entries {
				return damaged("field %q has more rows than its row group", n.root.name)
			}
		}
	}
	return nil
}

// keepNested takes up to most rows of the nested fields, and stops early if they are large.
func (r *reader) keepNested(most int) (rows int, err error) {
	if len(r.nested) == 0 {
		return most, nil
	}
	for size := 0; rows < most && size < batch.Size; rows++ {
		size = 0
		for _, n := range r.nested {
			for _, s := range n.strands {
				if rows == 0 {
					s.reset()
				}
				if err := s.keepRow(r.maxRecord); err != nil {
					return 0, err
				}
				size += s.size()
			}
		}
		if size > r.maxRecord+batch.Size {
			return 0, tooLong(r.maxRecord)
		}
	}
	return rows, nil
}

func (r *reader) fillNested(b *batch.Batch) {
	for row := 0; row < len(b.Rows) && len(r.nested) > 0; row++ {
		var misfit *fault.Error
		for _, n := range r.nested {
			field, err := n.fieldOf(b, row)
			b.FieldsOf(row)[n.field], misfit = field, cmp.Or(misfit, err)
		}
		if misfit != nil && !b.Refuse(row, misfit) {
			return
		}
	}
	b.Sweep()
}

// Width implements batch.Table.
func (r *reader) Width() int { return len(r.columns) }

// Encodes implements batch.Table.
func (r *reader) Encodes(field int) bool {
	return field >= 0 && field < len(r.columns) && r.columns[field] != nil && r.columns[field].encodes()
}

// AppendText implements batch.Table.
func (r *reader) AppendText(dst []byte, row, field int) (_ []byte, isNull bool) {
	if r.columns[field] == nil {
		return dst, true
	}
	return r.columns[field].appendText(dst, row)
}

// Close implements io.Closer.
func (r *reader) Close() error {
	r.codecs.close()
	return r.file.Close()
}
