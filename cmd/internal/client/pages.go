package client

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/pgchute/pgchute/cmd/internal/deferred"
	"github.com/pgchute/pgchute/preprocess"
)

// pages holds the records that an emit defers until its COPY has ended. Full pages wait in a temporary file.
type pages struct {
	deferred.Page
	full  scratch
	large scratch // the page's Large
}

func newPages(page deferred.Page) *pages {
	p := &pages{Page: page}
	p.Large = &p.large
	return p
}

func (p *pages) add(record *preprocess.Aside) error {
	full, err := p.Add(record)
	if err != nil || !full {
		return err
	}
	return json.NewEncoder(&p.full).Encode(p.Take())
}

// each passes the pages on as JSON.
func (p *pages) each(visit func(page []byte) error) error {
	in := bufio.NewReader(p.full.reader())
	for {
		page, err := in.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = visit(page)
		}
		if err != nil {
			return err
		}
	}
	if last := p.Take(); last != nil {
		return visit([]byte(asJSON(last)))
	}
	return nil
}

// largeTable is the table of large records. It is named as a stage, and so is dropped with them.
const largeTable = "pg_temp._pgchute_stage_large"

// sendLarge fills largeTable with the large records of the pages, if they have any.
func (p *pages) sendLarge(ctx context.Context, w *worker) error {
	written, err := p.EndLarge()
	if err != nil || !written {
		return err
	}
	const create = `
		SELECT pg_temp._create_stage($1::text::regclass, '', $2, '{}', $3) WHERE pg_catalog.to_regclass($2) IS NULL`
	if err := w.exec(ctx, create, w.table.name, largeTable, w.table.searchPath); err != nil {
		return err
	}
	if err := w.exec(ctx, "TRUNCATE "+largeTable); err != nil {
		return err
	}
	const query = "SELECT pg_temp._copy_large_statement($1::text::regclass, 'STDIN')"
	var statement string
	if err := w.conn.QueryRow(ctx, query, largeTable).Scan(&statement); err != nil {
		return err
	}
	_, err = w.conn.PgConn().CopyFrom(ctx, p.large.reader(), statement)
	return err
}

func (p *pages) close() {
	p.full.close()
	p.large.close()
}

// scratch is a temporary file that is made at the first write.
type scratch struct {
	file *os.File
	size int64
}

func (s *scratch) Write(p []byte) (n int, err error) {
	if s.file == nil {
		s.file, err = os.CreateTemp("", "pgchute-")
		if err != nil {
			return 0, err
		}
		_ = os.Remove(s.file.Name()) // so that a kill leaves nothing, where the system allows
	}
	n, err = s.file.Write(p)
	s.size += int64(n)
	return n, err
}

func (s *scratch) reader() io.Reader { return io.NewSectionReader(s.file, 0, s.size) }

func (s *scratch) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
