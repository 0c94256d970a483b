package plan

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/names"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// This file implements option hive_partitions, under which a folder named key=value fills a column.
// Such a column joins option constants, so that no field is matched with it. Each Entry then has its own value.

// hiveNull is how Hive and Spark name the folder of NULL. Some other writers name it plainNull.
const (
	hiveNull  = "__HIVE_DEFAULT_PARTITION__"
	plainNull = "NULL"
)

// folder is one named key=value, without the percent escapes in either.
type folder struct{ key, value string }

// foldersOf returns those above a file, from the outermost.
func foldersOf(file string) (folders []folder) {
	for name := range strings.SplitSeq(path.Dir(file), "/") {
		if key, value, found := strings.Cut(name, "="); found && key != "" {
			folders = append(folders, folder{unescape(key), unescape(value)})
		}
	}
	return folders
}

// unescape keeps a name such as 100%, which no writer has escaped.
func unescape(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		return plain
	}
	return name
}

// keysOf returns the distinct keys above some files.
func keysOf(files []*source.File) (keys []string) {
	seen := map[string]bool{}
	for _, file := range files {
		for _, f := range foldersOf(file.Path) {
			if !seen[names.Fold(f.key)] {
				seen[names.Fold(f.key)] = true
				keys = append(keys, f.key)
			}
		}
	}
	return keys
}

// folderChecksum tells apart files of the same content whose folders give them other values. It is stored.
func folderChecksum(file string) (sum uint64) {
	for _, f := range foldersOf(file) {
		sum ^= xxh3.HashString(f.key + "=" + f.value)
	}
	return sum
}

// partitioning says where the values of the folders go. Both maps go from a column to its key.
type partitioning struct {
	// fromFolder has the columns that folders fill.
	fromFolder map[string]string
	// fromField has those for which the files have a field of their own, as some writers give them both.
	fromField map[string]string
}

// planFolders decides which columns the folders fill. table is nil if there is none, and then each key becomes one.
func (pl *planner) planFolders(r *Request, files []*source.File, table []detect.Column) error {
	o := &pl.plan.Options
	inputs := slices.Clone(files)
	for _, x := range r.Excerpts {
		inputs = append(inputs, x.Source)
	}
	keys := keysOf(inputs)
	if len(keys) == 0 && len(inputs) > 0 {
		return fault.New(fault.BadOption, "option hive_partitions is set, but no file is in a folder named key=value")
	}
	fields := r.fieldsOfFirst(files)
	pl.folders = partitioning{fromFolder: map[string]string{}, fromField: map[string]string{}}
	constants := options.Constants{}
	maps.Copy(constants, o.Constants)
	for _, key := range keys {
		column, found := columnForKey(key, o, table)
		field, _ := fields.Find(column)
		switch {
		case !found && !o.DropsExtraFields():
			pl.notices.addOnce("folders named %s=... fill nothing, as no column to fill has that name", key)
		case !found:
		case field >= 0:
			pl.folders.fromField[column] = key
		case pl.folders.fromFolder[column] != "" || isNamed(o.Constants.Names(), column):
			return fault.New(fault.BadOption, "folders named %s=... fill column %q, which has another value too",
				key, column)
		default:
			pl.folders.fromFolder[column] = key
			constants[column] = nil
			o.Rename = maps.Clone(o.Rename)
			delete(o.Rename, key)
		}
	}
	o.Constants = constants
	return nil
}

// fieldsOfFirst returns the fields of the first file, after option rename. A fault in it is left for planning to find.
func (r *Request) fieldsOfFirst(files []*source.File) *names.Index {
	var fields []string
	file := r.first(files)
	if file != nil {
		layout, _, _ := detect.File(file, &r.Options, nil, false)
		fields = namesOf(layout.Columns)
	}
	return names.NewIndex(fields)
}

// first returns the first input, or nil. A pipe can be opened only once, so the open one takes its place in files.
func (r *Request) first(files []*source.File) *source.File {
	if len(r.Excerpts) > 0 {
		return r.Excerpts[0].Source
	}
	if len(files) == 0 || len(foldersOf(files[0].Path)) == 0 {
		return nil
	}
	file, _, err := r.inspect(files[0], nil)
	if err != nil {
		return nil
	}
	if file.Stream {
		files[0] = file
	}
	return file
}

func columnForKey(key string, o *options.Options, table []detect.Column) (column string, found bool) {
	if renamed, isRenamed := o.Rename[key]; isRenamed {
		key = renamed
	}
	if table == nil {
		return infer.Names([]string{key})[0], o.Columns == nil || isNamed(o.Columns, key)
	}
	var columns []string
	for _, c := range table {
		isListed := o.Columns == nil || isNamed(o.Columns, c.Name)
		if c.IsText() || isListed && !c.Generated && c.Role != detect.Computed {
			columns = append(columns, c.Name)
		}
	}
	at, _ := names.NewIndex(columns).Find(key)
	if at < 0 {
		return "", false
	}
	return columns[at], true
}

func isNamed(list []string, name string) bool {
	at, _ := names.NewIndex(list).Find(name)
	return at >= 0
}

// partitionOf returns the values that a file's folders give, by column.
func (pl *planner) partitionOf(file string, layout *detect.Layout) (values options.Constants, err error) {
	for _, column := range slices.Sorted(maps.Keys(pl.folders.fromField)) {
		if !layout.Empty && !isNamed(namesOf(layout.Columns), column) {
			return nil, fault.New(fault.UndefinedColumn,
				"the file has no field for column %q, though the first file has one beside its folder", column).
				WithHint("Load the files that have the field apart from those that have only the folder.")
		}
	}
	for _, column := range slices.Sorted(maps.Keys(pl.folders.fromFolder)) {
		value, err := pl.folderValue(file, pl.folders.fromFolder[column], pl.outputColumn(column))
		if err != nil {
			return nil, err
		}
		if values == nil {
			values = options.Constants{}
		}
		values[column] = value
	}
	return values, nil
}

// outputColumn returns a column of no type if the table is not known yet.
func (pl *planner) outputColumn(name string) detect.Column {
	at := slices.IndexFunc(pl.plan.Output, func(c detect.Column) bool { return c.Name == name })
	if at < 0 {
		return detect.Column{Name: name}
	}
	return pl.plan.Output[at]
}

// folderValue returns what the folders of a key give a column. nil is NULL.
func (pl *planner) folderValue(file, key string, column detect.Column) (*string, error) {
	var texts []string
	for _, f := range foldersOf(file) {
		if names.Fold(f.key) == names.Fold(key) && !slices.Contains(texts, f.value) {
			texts = append(texts, f.value)
		}
	}
	if len(texts) != 1 {
		return nil, fault.New(fault.BadFormat, "the file's folders give %d values for %s=..., where one is needed",
			len(texts), key).
			WithHint("Under option hive_partitions, all files must be in folders with the same keys.")
	}
	text := texts[0]
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return nil, fault.New(fault.BadCharacter, "the value of folder %s=... is not UTF-8, or has a NUL", key)
	}
	value := &text
	switch {
	case text == hiveNull || slices.Contains(pl.plan.Options.NullIf, text):
		value = nil
	case text == plainNull && infer.Judges(column.Type):
		value = nil
	case text == plainNull:
		pl.notices.addOnce("folder %s=NULL is read as text; if it means NULL, set option null_if", key)
	}
	if pl.plan.Target == nil {
		return value, nil
	}
	return value, pl.plan.checkConstant("folder "+key+"=...", column, value)
}

// doubtFolders points out a column that stays unfilled, though folders have its name.
func (pl *planner) doubtFolders() {
	p := pl.plan
	seen := map[int]bool{}
	for i, entry := range p.Files {
		folders := foldersOf(entry.Source.Path)
		if len(folders) == 0 || seen[entry.Layout] || p.Layouts[entry.Layout].Empty {
			continue
		}
		seen[entry.Layout] = true
		for _, f := range folders {
			isUnfilled := p.Target == nil || isNamed(namesOf(Unfilled(p.Output)), f.key)
			if isUnfilled && !isNamed(p.File(i).ColumnNames(), f.key) {
				pl.notices.addOnce("to fill a column from the folders named %s=..., set option hive_partitions", f.key)
			}
		}
	}
}
