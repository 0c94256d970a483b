package sidecar

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/pgchute/pgchute/preprocess"
)

// A plan of many files is kept twice: whole, and in slicesFile, from which an emitter reads only the files of
// its chunk. That holds a series of pieces of JSON, after a table of where each starts and where the last ends:
//
//	offsets, 8 bytes each | the plan without its files | file 0, | file 1, | ...
const (
	slicesFile = "slices"
	offsetSize = 8
	// A plan with up to fewFiles is as quick to read whole.
	fewFiles = 8
)

// savePlan leaves the JSON of a plan, which has so many files, for the later steps.
func (f folder) savePlan(stored []byte, files int) error {
	if err := f.write("plan", stored); err != nil || files <= fewFiles {
		return err
	}
	content, err := layOutSlices(stored)
	if err != nil {
		return err
	}
	return f.write(slicesFile, content)
}

func layOutSlices(stored []byte) ([]byte, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(stored, &fields); err != nil {
		return nil, err
	}
	var files []json.RawMessage
	if err := json.Unmarshal(fields["files"], &files); err != nil {
		return nil, err
	}
	delete(fields, "files")
	shared, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}

	content := make([]byte, (len(files)+2)*offsetSize)
	mark := func(piece int) { binary.LittleEndian.PutUint64(content[piece*offsetSize:], uint64(len(content))) }
	mark(0)
	content = append(content, shared...)
	for i, file := range files {
		mark(1 + i)
		content = append(content, file...)
		content = append(content, ',')
	}
	mark(1 + len(files))
	return content, nil
}

// loadPlan returns the whole plan.
func (f folder) loadPlan() (*preprocess.Plan, error) {
	stored, err := os.ReadFile(f.path("plan"))
	if err != nil {
		return nil, err
	}
	return f.decodePlan(stored)
}

// loadPlanFor returns as much of the plan as it takes to emit chunk. Files keep their positions.
func (f folder) loadPlanFor(chunk preprocess.Chunk) (p *preprocess.Plan, whole bool, err error) {
	file, err := os.Open(f.path(slicesFile))
	if errors.Is(err, fs.ErrNotExist) {
		p, err = f.loadPlan()
		return p, true, err
	} else if err != nil {
		return nil, false, err
	}
	defer file.Close()
	shared, err := readPieces(file, 0, 0)
	if err != nil {
		return nil, false, err
	}
	files, err := readPieces(file, 1+chunk.File, 1+chunk.Through)
	if err != nil {
		return nil, false, err
	}
	// The last file loses its comma, and the shared fields their opening brace.
	slice := fmt.Appendf(nil, `{"first_file":%d,"files":[%s],%s`, chunk.File, files[:len(files)-1], shared[1:])
	p, err = f.decodePlan(slice)
	return p, false, err
}

// readPieces returns the pieces of slicesFile from first through last. The result is never empty.
func readPieces(file io.ReaderAt, first, last int) ([]byte, error) {
	var bounds [3]int64
	for i, piece := range []int{0, first, last + 1} {
		var offset [offsetSize]byte
		if _, err := file.ReadAt(offset[:], int64(piece)*offsetSize); err != nil {
			return nil, err
		}
		bounds[i] = int64(binary.LittleEndian.Uint64(offset[:]))
	}
	tableEnd, start, end := bounds[0], bounds[1], bounds[2]
	if int64(last+1)*offsetSize >= tableEnd || start >= end {
		return nil, errors.New("the chunk is not one of this plan")
	}
	pieces := make([]byte, end-start)
	_, err := file.ReadAt(pieces, start)
	return pieces, err
}

// decodePlan also adds a URL's secret and the time zone's offsets, if the helpers have left them in the folder.
func (f folder) decodePlan(stored []byte) (*preprocess.Plan, error) {
	p := &preprocess.Plan{}
	if err := p.UnmarshalJSON(stored); err != nil {
		return nil, err
	}
	if err := p.Reopen(f.secretSource, ""); err != nil {
		return nil, err
	}
	zone, err := os.ReadFile(f.path("zone"))
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	} else if err != nil {
		return nil, err
	}
	return p, p.SetZone(zone)
}
