package client

import (
	"bufio"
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
	full scratch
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

func (p *pages) close() { p.full.close() }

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
