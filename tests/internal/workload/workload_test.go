package workload

import (
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"testing"
)

// digests pins each workload at scale 0.01: the start of its SHA-256.
var digests = map[string]string{
	"embeddings":         "7163a663f5cb741d",
	"orders-1000":        "a37443acf7eb2080",
	"events":             "c811b0ca38905dd1",
	"metrics":            "a3fbad7df204f237",
	"mixed100":           "9fe85f040d46eb96",
	"narrow-csv-quotes":  "f53d75ff1df4f9f7",
	"narrow-csv":         "625b9283cf0b80b0",
	"narrow-txt-escapes": "c7e10b0d743c7410",
	"narrow-txt":         "625b9283cf0b80b0",
	"orders":             "b8dc6cb3a1ffc125",
	"wide-csv-quotes":    "afbc89d0a4107645",
	"wide-csv":           "5e35b81164eed204",
	"wide-txt-escapes":   "7fc01ad7dd230086",
	"wide-txt":           "5e35b81164eed204",
}

// otherTable matches the end of the name of a workload that has the file of another.
var otherTable = regexp.MustCompile(`-(indexed|keys|distributed|hypertable)$`)

func digest(t *testing.T, paths ...string) string {
	t.Helper()
	hash := sha256.New()
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		hash.Write(data)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

func TestBytesNeverChange(t *testing.T) {
	for _, w := range All() {
		t.Run(w.Name, func(t *testing.T) {
			want := digests[otherTable.ReplaceAllString(w.Name, "")]
			whole, err := w.WriteFile(t.TempDir(), 0.01)
			if err != nil {
				t.Fatal(err)
			}
			if got := digest(t, whole); got != want {
				t.Errorf("whole file: digest %s, want %s", got, want)
			}
			parts, err := w.WriteParts(t.TempDir(), 0.01, 7)
			if err != nil {
				t.Fatal(err)
			}
			if got := digest(t, parts...); got != want {
				t.Errorf("parts: digest %s, want %s", got, want)
			}
		})
	}
}
