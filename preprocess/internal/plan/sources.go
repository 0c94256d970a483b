package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// expand returns the paths that the sources name.
func (r *Request) expand() (paths []string, err error) {
	for _, arg := range r.Sources {
		found, err := source.Expand([]string{arg})
		if err != nil && r.AllowEmpty {
			err = source.UnlessEmpty(arg, err)
		}
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	return paths, nil
}

// inspect also reports whether the file is among those loaded before.
func (r *Request) inspect(path string, loaded checksums) (file *source.File, isLoaded bool, err error) {
	o := &r.Options
	config := source.Config{Encoding: o.Encoding, Raw: o.CopyCompatible, Growing: o.DropsTail()}
	file, err = r.Pipes.inspect(path, config)
	if err == nil && file.Stream && r.Spool != "" {
		if err := file.Spool(r.Spool); err != nil {
			return nil, false, ownError{err}
		}
	}
	if err == nil && o.HivePartitions {
		file.ChecksumMask = folderChecksum(file.Path)
	}
	if err == nil {
		_, isLoaded, err = loaded.find(file)
	}
	return file, isLoaded, err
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

// Pipes keeps pipes open, so that several Plans can read them. The zero value is ready to use.
type Pipes struct{ files map[string]*source.File }

// inspect is source.Inspect, but opens each pipe once. k may be nil.
func (k *Pipes) inspect(path string, c source.Config) (*source.File, error) {
	if k != nil && k.files[path] != nil {
		return k.files[path], nil
	}
	file, err := source.Inspect(path, c)
	if k != nil && err == nil && file.Stream {
		if k.files == nil {
			k.files = map[string]*source.File{}
		}
		k.files[path] = file
	}
	return file, err
}

// Close releases the pipes.
func (k *Pipes) Close() {
	for _, file := range k.files {
		_ = file.Close() // nothing was written
	}
}
