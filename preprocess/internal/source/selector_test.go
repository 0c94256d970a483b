package source

import "testing"

func TestKeysWithADoubledSlashAreSelected(t *testing.T) {
	for pattern, want := range map[string]int{"d": 2, "d/*.csv": 2, "d//*.csv": 1, "d/*/*.csv": 2, "**/*.csv": 4} {
		s := newSelector(pattern)
		for _, key := range []string{"d/a.csv", "d//b.csv", "d//sub/c.csv", "d/sub//d.csv", "d//.e.csv", "d//"} {
			check(s.offer(key, func() (*File, error) { return &File{Path: key}, nil }))
		}
		if files, err := s.selected("", "object"); len(files) != want {
			t.Errorf("%s: got %d files, %v; want %d", pattern, len(files), err, want)
		}
	}
}
