package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// list returns the files that the sources name. The Plan or the Pipes keep what it takes to read them.
func (r *Request) list(p *Plan) (files []*source.File, err error) {
	for _, arg := range r.Sources {
		found, err := r.Pipes.list(arg, p.lister)
		if err != nil && r.AllowEmpty {
			err = source.UnlessEmpty(arg, err)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	files = append(files, r.Listed...)
	if r.Options.HivePartitions {
		for _, f := range files {
			f.ChecksumMask = folderChecksum(f.Path)
		}
	}
	return files, nil
}

// withoutLoaded takes out the files of which the listing shows that they were loaded before.
func withoutLoaded(files []*source.File, loaded checksums) (kept []*source.File, leftOut []string) {
	for _, f := range files {
		if f.HasChecksum() {
			if _, isLoaded, _ := loaded.find(f); isLoaded {
				leftOut = append(leftOut, f.Path)
				continue
			}
		}
		kept = append(kept, f)
	}
	return kept, leftOut
}

// inspect also reports whether the file is among those loaded before.
func (r *Request) inspect(listed *source.File, loaded checksums) (file *source.File, isLoaded bool, err error) {
	o := &r.Options
	config := source.Config{Encoding: o.Encoding, Raw: o.CopyCompatible, Growing: o.DropsTail()}
	if file = listed; !listed.Stream || listed.Encoding == "" { // else it is a pipe that has been inspected
		file, err = r.Pipes.inspect(listed, config)
	}
	// That a path names nothing is found when it is listed, but for a URL only now.
	if err != nil && !listed.IsLocal() && fault.From(err).Code == fault.UndefinedFile {
		return nil, false, ownError{err}
	}
	if err == nil && file.Stream && r.Spool != "" {
		if err := file.Spool(r.Spool); err != nil {
			return nil, false, ownError{err}
		}
	}
	if err == nil {
		_, isLoaded, err = loaded.find(file)
	}
	return file, isLoaded, err
}

// Reopen gives a Plan that came from JSON what that does not hold. It calls arg, for the source as it was given,
// only if that had a secret. With a spool, it copies there the members of archives whose copy is gone.
func (p *Plan) Reopen(arg func() (string, error), spool string) error {
	if err := source.Authorize(p.sources(), arg); err != nil || spool == "" {
		return err
	}
	p.lister = &source.Lister{Spool: spool}
	return p.lister.Restore(p.sources())
}

func (p *Plan) sources() []*source.File {
	files := make([]*source.File, len(p.Files))
	for i, entry := range p.Files {
		files[i] = entry.Source
	}
	return files
}

// Content identifies what a file holds.
type Content struct {
	Bytes    int64 `json:"bytes"`
	Checksum int64 `json:"checksum"`
}

// checksums holds those of the loaded files, by their size.
type checksums map[int64][]int64

func checksumsOf(loaded []Content) checksums {
	bySize := checksums{}
	for _, c := range loaded {
		bySize[c.Bytes] = append(bySize[c.Bytes], c.Checksum)
	}
	return bySize
}

// find reads file only if a loaded one has its size.
func (c checksums) find(file *source.File) (content Content, found bool, err error) {
	if c[file.Size] == nil || !file.Stored() {
		return Content{}, false, nil
	}
	sum, err := file.Checksum()
	return Content{Bytes: file.Size, Checksum: sum}, err == nil && slices.Contains(c[file.Size], sum), err
}

// Find returns the path of the first file that holds one of contents, and the position of that.
func (p *Plan) Find(contents []Content) (path string, position int, err error) {
	sought := checksumsOf(contents)
	for _, entry := range p.Files {
		content, found, err := sought.find(entry.Source)
		if err != nil {
			return "", 0, err
		}
		if found {
			return entry.Source.Path, slices.Index(contents, content), nil
		}
	}
	return "", 0, nil
}

func leftOutNotice(paths []string) string {
	const named = 3
	what := "1 file that is"
	if len(paths) > 1 {
		what = fmt.Sprintf("%d files that are", len(paths))
	}
	list := `"` + strings.Join(paths[:min(len(paths), named)], `", "`) + `"`
	if len(paths) > named {
		list += fmt.Sprintf(" and %d more", len(paths)-named)
	}
	return fmt.Sprintf("left out %s already loaded: %s", what, list)
}

// Pipes keeps pipes open, so that several Plans can read them. It also keeps the members of archives, so that
// those are copied out only once. The zero value is ready to use.
type Pipes struct {
	files   map[string]*source.File
	lister  source.Lister
	members map[string][]*source.File // by argument
}

// list uses own if k is nil.
func (k *Pipes) list(arg string, own *source.Lister) ([]*source.File, error) {
	if k == nil {
		return own.List(arg)
	}
	if k.members[arg] != nil {
		return k.members[arg], nil
	}
	files, err := k.lister.List(arg)
	if slices.ContainsFunc(files, (*source.File).IsMember) {
		if k.members == nil {
			k.members = map[string][]*source.File{}
		}
		k.members[arg] = files
	}
	return files, err
}

// inspect is source.File.Inspect, but opens each pipe once. k may be nil.
func (k *Pipes) inspect(listed *source.File, c source.Config) (*source.File, error) {
	if k != nil && k.files[listed.Key()] != nil {
		return k.files[listed.Key()], nil
	}
	file, err := listed.Inspect(c)
	if k != nil && err == nil && file.Stream {
		if k.files == nil {
			k.files = map[string]*source.File{}
		}
		k.files[listed.Key()] = file
	}
	return file, err
}

// Close releases the pipes.
func (k *Pipes) Close() {
	for _, file := range k.files {
		_ = file.Close() // nothing was written
	}
	k.lister.Close()
}
