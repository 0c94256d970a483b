package tests

import (
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// hush is the password, and the value of the query, of a site's private URLs.
const hush = "hush-hush"

// site is an HTTP server with one file, which it serves at any path. The first folder of a path names a fault.
type site struct {
	url string

	mu      sync.Mutex
	content string
	// next takes the place of content once a range beyond the start has been sent.
	next string
	// asked is the total length of the ranges that were asked for.
	asked atomic.Int64
}

func newSite(t *testing.T, content string) *site {
	s := &site{content: content}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *site) set(content, next string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.content, s.next = content, next
}

// private returns a URL that needs both its password and its query, and what may be shown of it.
func (s *site) private(path string) (url, shown string) {
	shown = s.url + "/private" + path
	return strings.Replace(shown, "//", "//me:"+hush+"@", 1) + "?token=" + hush, shown
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	content := s.content
	if ranges := r.Header.Get("Range"); s.next != "" && ranges != "" && !strings.HasPrefix(ranges, "bytes=0-") {
		s.content, s.next = s.next, ""
	}
	s.mu.Unlock()

	var first, last int64
	if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); err == nil {
		s.asked.Add(last + 1 - first)
	}
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE([]byte(content))))
	switch _, password, _ := r.BasicAuth(); strings.Split(r.URL.Path, "/")[1] {
	case "private":
		if password != hush || r.FormValue("token") != hush {
			w.WriteHeader(http.StatusForbidden)
			return
		}
	case "whole":
		r.Header.Del("Range")
	case "stream":
		r.Header.Del("Range")
		w.Header().Del("ETag")
	case "drops":
		w = &dropping{w, len(content) / 3}
	case "cut":
		r.Header.Del("Range")
		w.Header().Del("ETag")
		// What arrives ends with a whole row.
		w = &dropping{w, strings.LastIndex(content[:len(content)-1], "\n") + 1}
	}
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
}

// dropping ends the connection once so many bytes of the body have gone.
type dropping struct {
	http.ResponseWriter
	left int
}

func (d *dropping) Write(p []byte) (int, error) {
	n, err := d.ResponseWriter.Write(p[:min(len(p), d.left)])
	if d.left -= n; n < len(p) {
		d.ResponseWriter.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func TestClientAndHelpersReadFromTheWeb(t *testing.T) {
	t.Parallel()
	s, web := newDatabase(t, itemsTable), newSite(t, itemsCSV(nil))
	for _, path := range []string{"/drops/x.csv", "/whole/x.csv", "/stream/x.csv"} {
		s.wantEveryWayToRead(web.url + path)
	}
	web.set(archiveOf(t, ".zip", map[string]string{"a.txt": "x", "b.csv": itemsCSV(nil)}), "")
	s.wantEveryWayToRead(web.url + "/stream/x.zip/*.csv")
	url, _ := web.private("/x.zip/*.csv")
	s.wantEveryWayToRead(url)
}

func TestClientAndHelpersLoadNothingOfACutOrChangedDownload(t *testing.T) {
	t.Parallel()
	content := plainItems(1, 60_000)
	s, web := newDatabase(t, itemsTable), newSite(t, content)
	for _, load := range []loader{loadBySQL, loadByCopy, loadByClient} {
		options := map[string]any{"chunk_size": 200_000}
		a := args{"workers": "2", "max_errors": "-1"}
		wantError(t, load(s, web.url+"/cut/x.csv", options, a).err, "58030", "the connection ended")
		web.set(content, strings.ReplaceAll(content, "7", "8"))
		wantError(t, load(s, web.url+"/x.csv", options, a).err, "", "file changed")
		s.want("TABLE t")
	}
}

// wantParquetRows loads source with each loader, in row groups side by side where it can.
func (s *session) wantParquetRows(source string) {
	s.t.Helper()
	for _, load := range []loader{loadBySQL, loadByClient} {
		options := map[string]any{"chunk_size": 400_000, "extra_fields": "ignore"}
		if r := load(s, source, options, args{"workers": "2"}); r.err != nil {
			s.t.Fatalf("%s: %v", source, r.err)
		}
		s.want("SELECT count(*), count(DISTINCT id), bool_and(note = md5(id::text)) FROM t", "8192|8192|t")
		s.exec("TRUNCATE t")
	}
}

// wideParquet has four row groups, and most of it is a column that table t lacks.
func wideParquet(t *testing.T) string {
	const query = "SELECT i AS id, md5(i::text) AS note, repeat(md5(i::text), 20) AS rest FROM range(8192) r(i)"
	return contentOf(t, parquetOf(t, query, "ROW_GROUP_SIZE 2048", "COMPRESSION uncompressed"))
}

func TestClientAndHelpersReadParquetFromTheWebAndArchives(t *testing.T) {
	t.Parallel()
	content := wideParquet(t)
	s, web := newDatabase(t, itemsTable), newSite(t, content)
	s.wantParquetRows(web.url + "/x.parquet")
	if each := web.asked.Load() / 2; each > int64(len(content))/2 {
		t.Errorf("a load asked for %d of %d bytes", each, len(content))
	}
	for _, path := range []string{"/whole/x.parquet", "/stream/x.parquet"} {
		s.wantParquetRows(web.url + path)
	}
	s.exec("SELECT pgchute.attach('attached', $1, parts => 2)", web.url+"/x.parquet")
	s.want("SELECT count(*), count(DISTINCT id) FROM attached", "8192|8192")
	web.set(content, content+" ")
	wantError(t, s.load("t", web.url+"/x.parquet", `{"extra_fields": "ignore"}`, 2), "55000", "file changed")
	for _, suffix := range []string{".zip", ".tar", ".tar.gz"} {
		archive := archiveOf(t, suffix, map[string]string{"a.txt": "x", "b.parquet": content})
		s.wantParquetRows(writeFile(t, "a"+suffix, archive) + "/*.parquet")
	}
}

func TestSkipLoadedAndResumeGoByETag(t *testing.T) {
	t.Parallel()
	s, web := newDatabase(t, gatedTable), newSite(t, itemsCSV(nil))
	url := web.url + "/x.csv"
	s.stopAtGate(url, "workers => 2")
	web.set(badItems(), "")
	wantError(t, s.try("CALL pgchute.resume(1)"), "", "file changed")
	web.set(itemsCSV(nil), "")
	s.wantResumed(itemsFile(t))
	s.wantSkipped("t", url, true)
	web.set(strings.ReplaceAll(itemsCSV(nil), "two", "owt"), "")
	s.wantSkipped("t", url, false)
}

// The server logs every statement, also those that the helpers run. Only the caller's parameters are left out.
func TestSecretsOfAURLAreNeitherStoredNorShown(t *testing.T) {
	t.Parallel()
	s := newServer(t, map[string]string{
		"log_statement": "all", "log_parameter_max_length": "0", "log_error_verbosity": "verbose",
		"shared_preload_libraries": "pg_stat_statements", "pg_stat_statements.track": "all",
	}, gatedTable, "CREATE EXTENSION pg_stat_statements")
	web := newSite(t, badItems())
	url, shown := web.private("/x.csv")
	var seen []string
	see := func(err error) error {
		seen = append(append(seen, fmt.Sprintf("%#v", err)), *s.notices...)
		return err
	}

	wantError(t, see(s.loadWith(url, "workers => 2")), "22P02", shown+`", line 6`)
	wantError(t, see(s.loadWith(url+"-wrong", "workers => 2")), "42501", shown, "403")
	wantError(t, see(s.try("SELECT pgchute.attach('a', $1)", url)), "22023", "cannot be attached")
	wantError(t, see(s.try("SELECT pgchute.describe($1)", "ftp"+url[4:])), "0A000", "scheme")
	wantError(t, see(s.try(`SELECT pgchute.create_table('u', $1, compute => '{"a": "b"}')`, url)), "", shown)
	s.exec("CREATE TABLE found AS SELECT * FROM pgchute.check('t', $1)", url)
	s.want("SELECT file, line FROM found", shown+"|6")
	out, errs, _ := s.runHere("", "pgchute", "load", "--json", "--table=t", url)
	if !strings.Contains(errs, shown) {
		t.Errorf("the client does not name the file: %s", errs)
	}

	keeper, result := s.another(), make(chan error, 1)
	keeper.exec("SELECT pg_advisory_lock(7)")
	go func() { result <- s.loadWith(url, "atomic => false, workers => 2, max_errors => 1") }()
	keeper.await("SELECT count(*) > 0 " + atGate)
	seen = append(seen, keeper.rows("SELECT p::text FROM pgchute.progress p UNION ALL SELECT query FROM pg_stat_activity")...)
	keeper.exec("SELECT pg_cancel_backend(" + s.pid() + ")")
	wantError(t, see(<-result), "57014", "source => ")
	keeper.openGate()
	seen = append(seen, out, errs, s.mustRun("", "pg_dump"))
	seen = append(seen, s.rows("SELECT convert_from(decode(plan, 'base64'), 'UTF8') FROM pgchute._plans")...)

	id := s.rows("SELECT max(id) FROM pgchute.loads")[0]
	wantError(t, see(s.try("CALL pgchute.resume($1)", id)), "55000", "source => ")
	other, _ := web.private("/y.csv")
	wantError(t, see(s.try("CALL pgchute.resume($1, source => $2)", id, other)), "22023", shown)
	s.exec("CALL pgchute.resume($1, source => $2)", id, url)
	s.want("SELECT count(*), count(DISTINCT id) FROM t", "999|999")
	s.exec(`CALL pgchute.retry($1, '{"null_if": ["five"]}')`, id)
	s.want("SELECT DISTINCT source FROM pgchute.loads UNION SELECT path FROM pgchute.files", shown)
	s.wantNothingLeft()

	seen = append(seen, s.server.Log(), s.mustRun("", "pg_dump"))
	for _, text := range append(seen, s.rows("SELECT query FROM pg_stat_statements")...) {
		if at := max(strings.Index(text, hush), strings.Index(text, hex.EncodeToString([]byte(hush)))); at >= 0 {
			t.Errorf("the secret is in: %s", text[max(at-300, 0):at+len(hush)])
		}
	}
}

func TestHelpersAndBinaryRedactAlike(t *testing.T) {
	t.Parallel()
	s, random := newDatabase(t), rand.New(rand.NewPCG(1, 1))
	words := strings.Fields(`: / ? # @ [ = a a 80 é :// ?k=`)
	var sources, want []string
	for range 5000 {
		source := pickFrom(random, []string{"https://", "Http:/", "S3://", "s3://", "c://", "/", ""})
		for range random.IntN(9) {
			source += pickFrom(random, words)
		}
		sources, want = append(sources, source), append(want, preprocess.Redact(source))
	}
	s.exec("CREATE TABLE t AS SELECT * FROM unnest($1::text[], $2::text[]) AS u (source, shown)", sources, want)
	s.want("SELECT *, pgchute._redact(source) FROM t WHERE shown <> pgchute._redact(source) LIMIT 5")
}

// The shared server has one AWS configuration, so all that needs S3 is here.
func TestClientAndHelpersReadFromS3(t *testing.T) {
	t.Parallel()
	s3, err := server.StartS3(false)
	if err != nil {
		t.Fatal(err)
	}
	defer s3.Stop()
	dir, put := dropFolder(t, "lake")
	bucket := "s3://" + filepath.Base(dir)
	for _, folder := range []string{"day=1", "day=2", "many"} {
		if err := os.Mkdir(filepath.Join(dir, folder), 0o755); err != nil {
			t.Fatal(err)
		}
	}

	t.Run("objects and members", func(t *testing.T) {
		s := newDatabase(t, itemsTable)
		put("crème +%20.csv", itemsCSV(nil))
		put("a.tar.gz", archiveOf(t, ".tar.gz", map[string]string{"items.csv": itemsCSV(nil), "bad.csv": badItems()}))
		s.wantEveryWayToRead(bucket + "/crème +%20.csv")
		s.wantEveryWayToRead(bucket + "/*.tar.gz/i*")
		s.want("SELECT line FROM pgchute.check('t', '"+bucket+"/a.tar.gz/bad.csv')", "6")
		wantError(t, s.load("t", bucket+"/none.csv", "{}", 1), "58P01", "no such object")
		s.mustLoadWith(bucket+"/none/*.csv", "allow_empty => true")
		wantError(t, s.loadWith(bucket+"-none/*.csv", "allow_empty => true"), "58P01", "NoSuchBucket")
	})
	t.Run("ranges", func(t *testing.T) {
		s, path := newDatabase(t, itemsTable), put("large.csv", plainItems(1, 100_000))
		s.mustLoad("t", bucket+"/large.csv", `{"chunk_size": "400kB"}`, 2)
		s.want("SELECT workers FROM pgchute.last_load()", "2")
		s.wantAsCopy("t", path)
		s.wantSkipped("t", bucket+"/l*.csv", true)
	})
	t.Run("Parquet", func(t *testing.T) {
		s := newDatabase(t, itemsTable)
		put("x.parquet", wideParquet(t))
		s.wantParquetRows(bucket + "/*.parquet")
		s.mustLoad("t", bucket+"/x.parquet", `{"chunk_size": 1, "extra_fields": "ignore"}`, 2)
		s.want("SELECT workers, chunks FROM pgchute.last_load()", "2|4")
		s.wantSkipped("t", bucket+"/x.parquet", true)
	})
	t.Run("folders", func(t *testing.T) {
		s := newDatabase(t, "CREATE TABLE t (id int, note text, day int)")
		const call = `CALL pgchute.load('t', $1, '{"hive_partitions": true}', skip_loaded => true)`
		put("day=1/a.csv", plainItems(1, 3))
		put("day=1/empty.csv", "")
		put("day=1/_SUCCESS", "x")
		s.exec(call, bucket+"/day=1")
		put("day=2/a.csv", plainItems(1, 3))
		s.exec(call, bucket+"/day*/**")
		s.want("SELECT day, count(*) FROM t GROUP BY 1 ORDER BY 1", "1|3", "2|3")
	})
	t.Run("pages", func(t *testing.T) {
		s := newDatabase(t, itemsTable)
		for i := range 1100 {
			if err := os.WriteFile(fmt.Sprintf("%s/many/%04d", dir, i), fmt.Appendf(nil, "%d,x\n", i), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		s.mustLoad("t", bucket+"/many/?099", "{}", 1)
		s.want("SELECT id FROM t ORDER BY id", "99", "1099")
	})
	t.Run("resume", func(t *testing.T) {
		s, path := newDatabase(t, gatedTable), put("items.csv", itemsCSV(nil))
		s.stopAtGate(bucket+"/items.csv", "workers => 2")
		put("items.csv", strings.ReplaceAll(itemsCSV(nil), "two", "owt"))
		wantError(t, s.try("CALL pgchute.resume(1)"), "", "file changed")
		put("items.csv", itemsCSV(nil))
		s.wantResumed(path)
	})
	t.Run("examples", func(t *testing.T) {
		s := newDatabase(t, "CREATE TABLE orders (id int, note text)")
		web := newSite(t, gzipText(itemsCSV(nil)))
		put("feed.zip", archiveOf(t, ".zip", map[string]string{"orders.txt": itemsCSV(nil), "stops.txt": "x"}))
		local := strings.NewReplacer("s3://lake/orders", bucket+"/day=2", "https://example.com", web.url, "/data", dir)
		blocks := example.FindAllStringSubmatch(readDoc(t, "docs/sources.md"), -1)
		for _, block := range blocks {
			code := local.Replace(block[2])
			for _, start := range regexp.MustCompile(`https?://[^/]*`).FindAllString(code, -1) {
				if start != web.url {
					t.Fatalf("an example would reach %s", start)
				}
			}
			if block[1] == "sql" {
				code = "psql -X -v ON_ERROR_STOP=1 -f " + put("example.sql", code)
			}
			s.wantRun(0, "", "sh", "-ec", code)
		}
		s.want("SELECT count(*) FROM orders", "3006")
	})
	t.Run("wrong key", func(t *testing.T) {
		if err := server.ConfigureS3(s3, hush); err != nil {
			t.Fatal(err)
		}
		err := newDatabase(t, itemsTable).load("t", bucket+"/items.csv", "{}", 1)
		wantError(t, err, "42501", "SignatureDoesNotMatch")
		if strings.Contains(cluster.Explain(err), hush) {
			t.Errorf("the key is in: %s", cluster.Explain(err))
		}
	})
}
