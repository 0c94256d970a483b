package client

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess"
)

// reject is a bad record.
type reject struct {
	File int
	Line int64
	Raw  []byte `json:"-"`
	Why  preprocess.Error
}

// rejects gathers bad records in the order of the input. Files that differ in form get a file of rejects each.
type rejects struct {
	request *Request
	plan    *preprocess.Plan
	inputs  []preprocess.Input
	forms   map[preprocess.Form]*rejectFile
	used    []*rejectFile
	log     scratch
	byFile  map[int]int64 // how many each input has
	trial   *trial        // only in a dry run

	next    int // the chunk whose turn it is
	waiting map[int]*backlog
}

type rejectFile struct {
	path    string
	excerpt *preprocess.Excerpt
	content scratch
}

// newRejects must be called before the plan is cut.
func newRejects(request *Request, p *preprocess.Plan) (*rejects, error) {
	r := &rejects{request: request, plan: p, inputs: p.Inputs()}
	r.forms = map[preprocess.Form]*rejectFile{}
	r.byFile = map[int]int64{}
	r.waiting = map[int]*backlog{}
	if request.Rejects == "" || !request.policy.Tolerant {
		return r, nil
	}
	for file := range r.inputs {
		if r.forms[p.FormOf(file)] != nil {
			continue
		}
		excerpt, err := p.NewExcerpt(file)
		if err == nil {
			err = r.checkPath(r.path(len(r.forms)))
		}
		if err != nil {
			return nil, err
		}
		r.forms[p.FormOf(file)] = &rejectFile{excerpt: excerpt}
	}
	return r, r.checkPath(r.logPath())
}

// path returns x.csv for the first file, then x.2.csv and so on.
func (r *rejects) path(n int) string {
	path := r.request.Rejects
	if n == 0 || r.toDevice() {
		return path
	}
	return fmt.Sprintf("%s.%d%s", strings.TrimSuffix(path, filepath.Ext(path)), n+1, filepath.Ext(path))
}

func (r *rejects) logPath() string {
	if r.toDevice() {
		return os.DevNull
	}
	return r.request.Rejects + ".log"
}

func (r *rejects) toDevice() bool {
	info, err := os.Stat(r.request.Rejects)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// storedIn returns the local file that holds an input, which for a member is its archive. It is nil if none does.
func storedIn(path string) fs.FileInfo {
	info, err := os.Stat(path)
	if above := filepath.Dir(path); err != nil && above != path {
		return storedIn(above)
	}
	if err != nil || info.IsDir() {
		return nil
	}
	return info
}

// checkPath finds out before the load, and not after, that a file must not or cannot be written.
func (r *rejects) checkPath(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil
	}
	for _, input := range r.inputs {
		if err == nil && os.SameFile(info, storedIn(input.Path)) {
			return &preprocess.Error{
				Code:    "22023",
				Message: fmt.Sprintf("the rejects would replace %q, which is being loaded", path),
				Hint:    "Give --rejects another name.",
			}
		}
	}
	file, openErr := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if openErr != nil {
		return fmt.Errorf("cannot write the rejects: %w", openErr)
	}
	_ = file.Close()
	if errors.Is(err, fs.ErrNotExist) {
		return os.Remove(path)
	}
	return nil
}

// addChunk must be called for every chunk, in any order.
func (r *rejects) addChunk(number int, rejects *backlog) error {
	r.waiting[number] = rejects
	for ; ; r.next++ {
		if _, arrived := r.waiting[r.next]; !arrived {
			return nil
		}
		if err := r.release(r.next); err != nil {
			return err
		}
	}
}

func (r *rejects) release(number int) error {
	defer delete(r.waiting, number)
	return r.waiting[number].drain(r.add)
}

func (r *rejects) add(bad reject) error {
	r.byFile[bad.File]++
	bad.Why.Message = r.trial.realText(bad.Why.Message)
	bad.Why.File, bad.Why.Line = r.inputs[bad.File].Path, bad.Line
	why := fmt.Sprintf("%s (SQLSTATE %s)", bad.Why.Error(), bad.Why.Code)
	for _, more := range []string{bad.Why.Detail, bad.Why.Hint} {
		if more != "" {
			why += " " + more
		}
	}
	why = strings.ReplaceAll(why, "\n", `\n`)
	f := r.forms[r.plan.FormOf(bad.File)]
	if f == nil {
		r.request.Notify(fmt.Sprintf("rejected %q: %s", bad.Raw, why))
		return nil
	}
	if f.path == "" {
		f.path = r.path(len(r.used))
		r.used = append(r.used, f)
	}
	text, line := f.excerpt.Append(nil, bad.Raw)
	_, err := f.content.Write(text)
	if err == nil {
		_, err = fmt.Fprintf(&r.log, "%s:%d: %s\n", f.path, line, why)
	}
	return err
}

// save writes the files, if there are rejects, and returns their paths.
func (r *rejects) save() (paths []string, err error) {
	for _, number := range slices.Sorted(maps.Keys(r.waiting)) {
		err = errors.Join(err, r.release(number))
	}
	for _, f := range r.used {
		_, endErr := f.content.Write(f.excerpt.End(nil))
		err = errors.Join(err, endErr, writeDurably(f.path, f.content.reader()))
		paths = append(paths, f.path)
		if r.toDevice() {
			continue
		}
		for _, pair := range f.excerpt.Needs(f.path) {
			r.request.Notify(fmt.Sprintf("to load %s, add --%s %q", f.path, pair[0], pair[1]))
		}
	}
	if r.used != nil {
		err = errors.Join(err, writeDurably(r.logPath(), r.log.reader()))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write the rejects: %w", err)
	}
	return paths, nil
}

func writeDurably(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if info, statErr := file.Stat(); err == nil && statErr == nil && info.Mode().IsRegular() {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// close accepts a nil r.
func (r *rejects) close() {
	if r == nil {
		return
	}
	for _, f := range r.used {
		f.content.close()
	}
	r.log.close()
}
