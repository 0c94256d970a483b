package workload

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// WriteFile writes the workload into dir and returns the file's path.
func (w Workload) WriteFile(dir string, scale float64) (string, error) {
	path := filepath.Join(dir, w.Name+"."+string(w.Format))
	return path, w.writeFiles([]string{path}, scale)
}

// WriteParts writes the same rows as WriteFile, split evenly and in order over
// n files, and returns their paths.
func (w Workload) WriteParts(dir string, scale float64, n int) ([]string, error) {
	paths := make([]string, n)
	for i := range paths {
		paths[i] = filepath.Join(dir, fmt.Sprintf("%s-%d-of-%d.%s", w.Name, i+1, n, w.Format))
	}
	return paths, w.writeFiles(paths, scale)
}

func (w Workload) writeFiles(paths []string, scale float64) error {
	r, rows := rand.New(rand.NewPCG(1, 2)), w.Rows(scale)
	for i, path := range paths {
		f, err := os.Create(path)
		if err != nil {
			return err
		}
		// Syncing now keeps the kernel from writing the file out during a timed load.
		err = w.writeRows(f, r, rows*i/len(paths), rows*(i+1)/len(paths))
		if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (w Workload) writeRows(dst io.Writer, r *rand.Rand, from, to int) error {
	var buf bytes.Buffer
	for n := from + 1; n <= to; n++ {
		w.row(&buf, r, n)
		if buf.Len() >= 1<<20 || n == to {
			if _, err := buf.WriteTo(dst); err != nil {
				return err
			}
		}
	}
	return nil
}
