package release

import (
	"bytes"
	"encoding/json"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"
	"strings"
)

// API is what other modules can import from a module.
type API struct {
	// Module is the module's path.
	Module string
	// Packages holds those outside internal/ and tests/, except commands, by import path.
	Packages map[string]*types.Package
}

// API compiles the tree's public packages, and reads their types from the compiler's export data.
func (t Tree) API() (API, error) {
	module, err := t.goCommand("list", "-m")
	if err != nil {
		return API{}, err
	}
	api := API{Module: strings.TrimSpace(string(module)), Packages: map[string]*types.Package{}}
	paths, err := t.publicPackages(api.Module)
	if err != nil {
		return API{}, err
	}
	exports, err := t.exportFiles(paths)
	if err != nil {
		return API{}, err
	}
	open := func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) }
	imports := importer.ForCompiler(token.NewFileSet(), "gc", open)
	for _, path := range paths {
		api.Packages[path], err = imports.Import(path)
		if err != nil {
			return API{}, err
		}
	}
	return api, nil
}

func (t Tree) publicPackages(module string) ([]string, error) {
	const librariesOnly = `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`
	listed, err := t.compile("list", "-find", "-f", librariesOnly, "./...")
	if err != nil {
		return nil, err
	}
	isPrivate := func(path string) bool {
		return strings.Contains(path+"/", "/internal/") || strings.HasPrefix(path+"/", module+"/tests/")
	}
	return slices.DeleteFunc(strings.Fields(string(listed)), isPrivate), nil
}

// exportFiles returns the file of export data for each package, and for all that they import.
func (t Tree) exportFiles(paths []string) (map[string]string, error) {
	listed, err := t.compile("list", append([]string{"-export", "-deps", "-json=ImportPath,Export"}, paths...)...)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	decoder := json.NewDecoder(bytes.NewReader(listed))
	for decoder.More() {
		var entry struct{ ImportPath, Export string }
		if err := decoder.Decode(&entry); err != nil {
			return nil, err
		}
		files[entry.ImportPath] = entry.Export
	}
	return files, nil
}
