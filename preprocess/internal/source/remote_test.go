package source

import (
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// long takes several requests beyond the first.
var long = string(letters(rand.New(rand.NewPCG(1, 1)), 3*frontSize))

// serve returns the URL of a server on the loopback address. Its handler is told the request's number, from 1.
func serve(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, n int64)) string {
	var count atomic.Int64
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handle(w, r, count.Add(1))
	}))
	pause := firstPause
	firstPause = time.Millisecond
	t.Cleanup(func() {
		s.Close()
		firstPause = pause
	})
	return s.URL
}

func send(w http.ResponseWriter, r *http.Request, etag, content string) {
	if etag != "" {
		w.Header().Set("ETag", `"`+etag+`"`)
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

type alwaysOK struct{ http.ResponseWriter }

func (alwaysOK) WriteHeader(int) {}

func TestEveryKindOfServerGivesTheContent(t *testing.T) {
	for name, handle := range map[string]func(w http.ResponseWriter, r *http.Request, n int64, content string){
		"ranges":  func(w http.ResponseWriter, r *http.Request, _ int64, content string) { send(w, r, "1", content) },
		"no ETag": func(w http.ResponseWriter, r *http.Request, _ int64, content string) { send(w, r, "", content) },
		"chunks":  func(w http.ResponseWriter, _ *http.Request, _ int64, content string) { fmt.Fprint(w, content) },
		"only a time": func(w http.ResponseWriter, r *http.Request, _ int64, content string) {
			http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(content))
		},
		"no ranges": func(w http.ResponseWriter, r *http.Request, _ int64, content string) {
			r.Header.Del("Range")
			send(w, r, "1", content)
		},
		"ranges with status 200": func(w http.ResponseWriter, r *http.Request, _ int64, content string) {
			send(alwaysOK{w}, r, "1", content)
		},
		"one range": func(w http.ResponseWriter, r *http.Request, n int64, content string) {
			if n > 1 {
				r.Header.Del("Range")
			}
			send(w, r, "1", content)
		},
		"drops": func(w http.ResponseWriter, r *http.Request, _ int64, content string) {
			send(&dropping{w, 50_000}, r, "1", content)
		},
		"drops with no ranges": func(w http.ResponseWriter, r *http.Request, n int64, content string) {
			r.Header.Del("Range")
			send(&dropping{w, int(n) * 100_000}, r, "1", content)
		},
		"busy": func(w http.ResponseWriter, r *http.Request, n int64, content string) {
			if n < mostTries {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			send(w, r, "1", content)
		},
	} {
		for _, c := range []struct{ path, stored, want string }{
			{"/x", long, long}, {"/x", sample, sample}, {"/x", "", ""}, {"/x", gzipped(long), long},
			{"/x.zip/b", zipped(long, "a", "b"), long}, {"/x.tar/b%20c", tarOf("a", "b c"), "b c"},
		} {
			url := serve(t, func(w http.ResponseWriter, r *http.Request, n int64) { handle(w, r, n, c.stored) })
			if got, err := readEach(t, url+c.path); got != c.want || err != nil {
				t.Errorf("%s, %s of %d bytes: got %d of %d, %v", name, c.path, len(c.stored), len(got), len(c.want), err)
			}
		}
	}
}

func TestFaultyServerFailsTheRead(t *testing.T) {
	for _, c := range []struct {
		code, words string
		handle      func(w http.ResponseWriter, r *http.Request, n int64)
	}{
		{fault.FileChanged, "modified", func(w http.ResponseWriter, r *http.Request, n int64) {
			send(w, r, fmt.Sprint(n/3), long)
		}},
		{fault.FileChanged, "modified", func(w http.ResponseWriter, r *http.Request, n int64) {
			send(w, r, "1", long+strings.Repeat("x", int(n/3)))
		}},
		{fault.FileChanged, "removed", func(w http.ResponseWriter, r *http.Request, n int64) {
			if n > 1 {
				http.NotFound(w, r)
				return
			}
			send(w, r, "1", long)
		}},
		{fault.IOError, "no ETag", func(w http.ResponseWriter, _ *http.Request, _ int64) {
			fmt.Fprint(&dropping{w, len(long) - 1}, long)
		}},
		{fault.IOError, "complete (tried 5 times)", func(w http.ResponseWriter, r *http.Request, _ int64) {
			r.Header.Del("Range")
			send(&dropping{w, len(long) - 1}, r, "1", long)
		}},
		{fault.IOError, "another range", func(w http.ResponseWriter, r *http.Request, _ int64) {
			r.Header.Set("Range", "bytes=5-9")
			send(w, r, "1", long)
		}},
		{fault.NotSupported, "where the file ends", func(w http.ResponseWriter, _ *http.Request, _ int64) {
			w.Header().Set("Transfer-Encoding", "identity")
			fmt.Fprint(w, long)
		}},
		{fault.IOError, "502 Bad Gateway (tried 5 times)", func(w http.ResponseWriter, _ *http.Request, _ int64) {
			w.WriteHeader(http.StatusBadGateway)
		}},
		{fault.NoPermission, "403", func(w http.ResponseWriter, r *http.Request, _ int64) {
			http.Error(w, r.URL.String(), http.StatusForbidden)
		}},
		{fault.IOError, "redirected more than 10", func(w http.ResponseWriter, r *http.Request, _ int64) {
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		}},
	} {
		url := strings.Replace(serve(t, c.handle), "//", "//me:hush@", 1)
		_, err := readEach(t, url+"/x?X-Amz-Signature=hush")
		wantFault(t, err, c.code, c.words)
		if shown := fmt.Sprintf("%#v", asFault(err)); strings.Contains(shown, "hush") {
			t.Errorf("a secret is in %s", shown)
		}
	}
}

func TestSilentServerIsGivenUp(t *testing.T) {
	defer func(was time.Duration) { patience = was }(patience)
	patience = 10 * time.Millisecond
	url := serve(t, func(_ http.ResponseWriter, r *http.Request, _ int64) { <-r.Context().Done() })
	_, err := readEach(t, url+"/x")
	wantFault(t, err, fault.IOError, "sent nothing for 10ms (tried 5 times)")
}

func TestRangesComeSideBySide(t *testing.T) {
	content := strings.Repeat(long, 30)
	var open, most atomic.Int64
	url := serve(t, func(w http.ResponseWriter, r *http.Request, _ int64) {
		if n := open.Add(1); n > most.Load() {
			most.Store(n)
		}
		time.Sleep(5 * time.Millisecond)
		open.Add(-1)
		send(w, r, "1", content)
	})
	wantText(t, must(readEach(t, url+"/x")), content)
	if n := most.Load(); n < 2 || n > mostRequests {
		t.Errorf("%d requests at once", n)
	}
}

func TestRemoteFileIsReadAtAnyOffset(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request, _ int64) { send(w, r, "1", long) })
	r := must(carried(must(Inspect(url+"/x", Config{}))).OpenRandom())
	defer r.Close()
	random := rand.New(rand.NewPCG(2, 2))
	for range 200 {
		from := random.IntN(len(long))
		to := min(from+random.IntN(100_000), len(long))
		wantText(t, string(must(io.ReadAll(io.NewSectionReader(r, int64(from), int64(to-from))))), long[from:to])
	}
	check(r.Verify())
}

func TestRedirectCarriesSecretsOnlyToTheSameServer(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request, _ int64) {
		_, password, _ := r.BasicAuth()
		send(w, r, "1", fmt.Sprintf("password=%s query=%s referer=%s", password, r.URL.RawQuery, r.Referer()))
	}
	other := serve(t, echo)
	places := map[string]string{"/near": "/x", "/far": other + "/x", "/bare": strings.TrimPrefix(other, "http:") + "/x"}
	first := serve(t, func(w http.ResponseWriter, r *http.Request, n int64) {
		if place := places[r.URL.Path]; place != "" {
			w.Header().Set("Location", place)
			w.WriteHeader(http.StatusFound)
			return
		}
		echo(w, r, n)
	})
	first = strings.Replace(first, "//", "//me:hush@", 1)
	wantText(t, must(readEach(t, first+"/x?t=hush")), "password=hush query=t=hush referer=")
	wantText(t, must(readEach(t, first+"/near?t=hush")), "password=hush query= referer=")
	wantText(t, must(readEach(t, first+"/far?t=hush")), "password= query= referer=")
	wantText(t, must(readEach(t, first+"/bare?t=hush")), "password= query= referer=")
}

func TestTLSIsVerifiedAndKept(t *testing.T) {
	plain := serve(t, func(http.ResponseWriter, *http.Request, int64) { t.Error("followed a redirect out of TLS") })
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, plain, http.StatusFound)
			return
		}
		send(w, r, "1", sample)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	defer s.Close()
	_, err := readEach(t, s.URL+"/x")
	wantFault(t, err, fault.IOError, "could not verify the server's certificate")

	defer func(was func() *http.Client) { webClient = was }(webClient)
	trusting := *webClient()
	trusting.Transport = s.Client().Transport
	webClient = func() *http.Client { return &trusting }
	wantText(t, must(readEach(t, s.URL+"/x")), sample)
	_, err = readEach(t, s.URL+"/away")
	wantFault(t, err, fault.IOError, "redirected from https to http")
}

// An ETag need only differ among the versions of one URL.
func TestETagStandsForTheContentOnlyOfItsOwnURL(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request, _ int64) { send(w, r, "1", r.FormValue("day")+".") })
	sum := func(rest string) int64 {
		return must(must(must(web{}.list(url + rest))[0].Inspect(Config{})).Checksum())
	}
	if sum("/a") == sum("/b") || sum("/a?day=1") == sum("/a?day=2") || sum("/a") != sum("/a?X-Amz-Signature=1") {
		t.Error("the checksums confuse two files, or tell one from itself")
	}
}

func TestRedact(t *testing.T) {
	for arg, want := range map[string]string{
		"/data/a?b#c@d":                "/data/a?b#c@d",
		"https://u:p@h:8/a@b?t=1#f":    "https://h:8/a@b",
		"https://token@h?x":            "https://h",
		"https://u:p/a?ss@h/x":         "https://h/x",
		"https://u:p@ss@[::1]:8/x":     "https://[::1]:8/x",
		"https:/u:p@h/x?t=1":           "https://h/x",
		"ftp://u:p@h/x":                "ftp://h/x",
		"s3://key:se/cret@b/x?.csv#1":  "s3://b/x?.csv#1",
		"s3://b/x?X-Amz-Signature=abc": "s3://b/x",
	} {
		wantText(t, Redact(arg), want)
	}
}
