package source

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// web is the kind of source for https:// and http://. It refuses any other scheme.
type web struct{}

const mostRedirects = 10

var webClient = sync.OnceValue(func() *http.Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: patience}
	tune(transport)
	return &http.Client{Transport: transport, CheckRedirect: checkRedirect}
})

// list sends no request, so that a download starts only when its turn has come.
func (web) list(arg string) ([]*File, error) {
	f := &File{Path: Redact(arg), url: arg}
	scheme, rest, _ := cutScheme(f.Path)
	if !strings.EqualFold(scheme, "https") && !strings.EqualFold(scheme, "http") {
		return nil, fault.InFile(f.Path, fault.New(fault.NotSupported, "URLs of this scheme cannot be read").
			WithHint("Give a path, or a URL that starts with https://, http:// or s3://."))
	}
	// If the hosts differ, part of a password has been taken for one.
	if u, err := url.Parse(arg); err != nil || u.Hostname() == "" || !strings.EqualFold(u.Host, authorityOf(rest)) {
		return nil, fault.InFile(f.Path, fault.New(fault.BadOption, "the URL is not valid").
			WithHint("The host must follow two slashes. "+
				"Write a character such as /, ?, # or %% in a password or a name as %%2F, %%3F, %%23 or %%25."))
	}
	return []*File{f}, nil
}

// checkFolder cannot tell a file that has yet to come from a typing mistake.
func (web) checkFolder(arg string) error {
	return fault.InFile(Redact(arg), fault.New(fault.UndefinedFile, "the server has no such file"))
}

func (w web) identify(f *File) error { return identifyRemote(w, f) }

func (web) open(f *File) (store, error) {
	if f.object.HasSecret && f.url == "" {
		return nil, fault.New(fault.NoPermission, "the URL had a password or a query, which a plan does not keep")
	}
	return openRemote(f)
}

func (web) get(ctx context.Context, f *File, byteRange string) (*http.Response, error) {
	address := f.url
	if address == "" {
		address = f.Path
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, fault.New(fault.BadOption, "the URL is not valid")
	}
	r.URL.RawQuery = strings.ReplaceAll(r.URL.RawQuery, " ", "%20")
	r.Header.Set("User-Agent", "pgchute")
	r.Header.Set("Accept-Encoding", "identity")
	if byteRange != "" {
		r.Header.Set("Range", byteRange)
	}
	response, err := webClient().Do(r)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent {
		_ = response.Body.Close()
		return nil, statusError(response, "")
	}
	return response, nil
}

// checkRedirect lets the password of a URL go only to its own scheme, host and port, and its query nowhere.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	first, last := earlier[0].URL, earlier[len(earlier)-1].URL
	switch {
	case len(earlier) > mostRedirects:
		return fault.New(fault.IOError, "the server redirected more than %d times", mostRedirects)
	case next.URL.Scheme != "https" && (last.Scheme == "https" || next.URL.Scheme != "http"):
		return fault.New(fault.IOError, "the server redirected from %s to %s", last.Scheme, next.URL.Scheme)
	}
	next.Header.Del("Referer")
	next.Header.Del("Authorization")
	isSameServer := next.URL.Scheme == first.Scheme && strings.EqualFold(next.URL.Host, first.Host)
	switch {
	case isSameServer && next.URL.User == nil:
		next.URL.User = first.User
	case !isSameServer && next.URL.User == first.User: // a Location of the form //host/path can inherit it
		next.URL.User = nil
	}
	return nil
}

// sumOf includes the path, since an ETag need only differ from others of the same URL. So it gives up if
// the query, which may not be stored, could be what names the file. That of a signed URL is not.
func (web) sumOf(f *File, etag string) int64 {
	_, _, after := cutPath(f.url)
	query, _ := url.ParseQuery(strings.TrimPrefix(after, "?")) // it returns all that is well formed
	isSigned := slices.ContainsFunc([]string{"X-Amz-Signature", "X-Goog-Signature"}, query.Has)
	if strings.HasPrefix(after, "?") && !isSigned {
		return 0
	}
	return versionSum(f.Path, etag)
}
