package preprocess

import "github.com/pgchute/pgchute/preprocess/internal/source"

// Pipes keeps what is read from stdin and other pipes, so that it can be
// described, planned and emitted more than once. All but the first megabytes go
// to a temporary file. The zero value is ready to use.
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

// Describe is the package's Describe, but leaves the pipes for a Plan to read.
func (k *Pipes) Describe(sources []string, o Options) (*Description, error) {
	return describe(sources, o, Selection{Pipes: k})
}

// Close releases the pipes.
func (k *Pipes) Close() {
	for _, file := range k.files {
		_ = file.Close() // nothing was written
	}
}
