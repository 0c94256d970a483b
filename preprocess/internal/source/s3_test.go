package source

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// serveS3 makes a handler the only S3 that this process knows. The server tests have a real one.
func serveS3(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, n int64)) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "") // which restores it at the end
			check(os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": serve(t, handle), "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "hush", "AWS_SESSION_TOKEN": "hush",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	sharedS3 = sync.OnceValues(newS3Access)
}

func page(key, next string) string {
	return fmt.Sprintf(`<ListBucketResult><IsTruncated>%t</IsTruncated><NextContinuationToken>%s</NextContinuationToken>
		<Contents><Key>%s</Key><ETag>"1"</ETag><Size>%d</Size></Contents></ListBucketResult>`,
		next != "", next, key, len(key))
}

func TestListingGoesOnThroughFaultsInTheBucketsRegion(t *testing.T) {
	serveS3(t, func(w http.ResponseWriter, r *http.Request, n int64) {
		switch {
		case !strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/"):
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			w.WriteHeader(http.StatusMovedPermanently)
		case !r.URL.Query().Has("list-type"):
			send(w, r, "1", strings.TrimPrefix(r.URL.Path, "/b/"))
		case n == 3:
			w.WriteHeader(http.StatusServiceUnavailable)
		case n == 4:
			fmt.Fprint(&dropping{w, 60}, page("y z+%.csv", ""))
		case r.FormValue("continuation-token") == "":
			fmt.Fprint(w, page("x.csv", "more"))
		default:
			fmt.Fprint(w, page("y z+%.csv", ""))
		}
	})
	wantText(t, must(readEach(t, "s3://b/*.csv")), "x.csv y z+%.csv")
}

func TestFaultyListingIsAnError(t *testing.T) {
	for _, body := range []string{page("x.csv", "again"), "<html></html>", page("x.csv", "")[:60]} {
		serveS3(t, func(w http.ResponseWriter, _ *http.Request, _ int64) { fmt.Fprint(w, body) })
		_, err := readEach(t, "s3://b/*.csv")
		wantFault(t, err, fault.IOError, "the server's")
	}
}

func TestS3FollowsNoRedirect(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request, int64) { t.Error("the token went to another server") })
	serveS3(t, func(w http.ResponseWriter, r *http.Request, _ int64) {
		http.Redirect(w, r, other, http.StatusTemporaryRedirect)
	})
	_, err := readEach(t, "s3://b/x.csv")
	wantFault(t, err, fault.IOError, "307")
	_, err = readEach(t, "s3://key:hush@b/x.csv")
	wantFault(t, err, fault.BadOption, "no password")
	wantText(t, fault.From(err).File, "s3://b/x.csv")
}
