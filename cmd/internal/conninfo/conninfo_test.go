package conninfo

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// isolate hides the user's own settings, and returns the new home folder.
func isolate(t *testing.T) string {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "PG") {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	return home
}

func mustParse(t *testing.T, dsn string) *pgx.ConnConfig {
	t.Helper()
	config, err := Parse(dsn)
	if err != nil {
		t.Fatalf("%s: %v", dsn, err)
	}
	return config
}

func wantRefusal(t *testing.T, dsn, words string) {
	t.Helper()
	_, err := Parse(dsn)
	if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hush") {
		t.Errorf("%s: got %v, want %q and no secret", dsn, err, words)
	}
}

// startTLS12 returns a server that speaks no later version of TLS.
func startTLS12(t *testing.T) *httptest.Server {
	server := httptest.NewUnstartedServer(nil)
	server.TLS = &tls.Config{MaxVersion: tls.VersionTLS12}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func TestWhatCannotBeHonouredIsRefusedByName(t *testing.T) {
	isolate(t)
	for _, setting := range []string{
		"sslcrl=x", "sslcrldir=x", "gssencmode=require", "gssencmode=x",
		"oauth_client_secret=hush", "scram_client_key=hush",
		"ssl_min_protocol_version=x", "ssl_max_protocol_version=TLSv1.2 ssl_min_protocol_version=TLSv1.3",
		"requiressl=1 sslmode=disable", "hostaddr=x", "hostaddr=127.0.0.1,127.0.0.2", "hostaddr=127.0.0.1 host=/x",
	} {
		keyword, _, _ := strings.Cut(setting, "=")
		wantRefusal(t, "host=db.invalid "+setting, `"`+keyword+`"`)
	}
	t.Setenv("PGSSLCRL", "x")
	wantRefusal(t, "host=db.invalid", "PGSSLCRL")
	mustParse(t, "host=db.invalid sslmode=disable")
}

func TestTheDefaultRevocationListIsNotOverlooked(t *testing.T) {
	folder := filepath.Join(isolate(t), ".postgresql")
	root := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: startTLS12(t).Certificate().Raw})
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"root.crt", "root.crl"} {
		mustParse(t, "host=db.invalid")
		if err := os.WriteFile(filepath.Join(folder, name), root, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	wantRefusal(t, "host=db.invalid", "root.crl")
	mustParse(t, "host=db.invalid sslcrl=''")
}

func TestTLSVersionsAreLimitedForEveryHost(t *testing.T) {
	isolate(t)
	address := startTLS12(t).Listener.Addr().String()
	for version, connects := range map[string]bool{"TLSv1.2": true, "TLSv1.3": false} {
		t.Setenv("PGSSLMINPROTOCOLVERSION", version)
		config := mustParse(t, "host=a.invalid,b.invalid sslmode=require keepalives_idle=5 tcp_user_timeout=60000")
		for _, target := range targets(config) {
			conn, err := config.DialFunc(t.Context(), "tcp", address)
			if err != nil {
				t.Fatal(err)
			}
			if err := tls.Client(conn, target.TLSConfig).Handshake(); (err == nil) != connects {
				t.Errorf("from %s: %v", version, err)
			}
			conn.Close()
		}
	}
}

func TestRequireSSLLeavesNoTryWithoutTLS(t *testing.T) {
	isolate(t)
	t.Setenv("PGREQUIRESSL", "1")
	tries := targets(mustParse(t, "host=a.invalid,b.invalid sslmode=allow"))
	if len(tries) != 2 || tries[0].TLSConfig == nil || tries[1].TLSConfig == nil {
		t.Fatalf("got %+v", tries)
	}
}

func TestHostaddrTakesThePlaceOfALookup(t *testing.T) {
	isolate(t)
	for dsn, host := range map[string]string{
		"hostaddr=127.0.0.2":                                    "127.0.0.2",
		"postgresql://me:a?b@/shop?hostaddr=127.0.0.2":          "127.0.0.2",
		"host=a.invalid,b.invalid hostaddr=127.0.0.2,127.0.0.3": "a.invalid",
	} {
		config := mustParse(t, dsn)
		addresses, err := config.LookupFunc(t.Context(), config.Host)
		if config.Host != host || err != nil || !slices.Equal(addresses, []string{"127.0.0.2"}) {
			t.Errorf("%s: host %q is at %q, %v", dsn, config.Host, addresses, err)
		}
	}
}

func TestTheDatabaseNeedsNoKeyword(t *testing.T) {
	if err := os.WriteFile(filepath.Join(isolate(t), ".pgpass"), []byte("*:*:me:me:pw\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if name := `Jo's \ shop`; mustParse(t, name).Database != name {
		t.Errorf("%q is not taken for a name", name)
	}
	// The database is named after the user, also for the password file.
	for _, dsn := range []string{"user=me", "postgres://me@db.invalid", "postgres://db.invalid/?user=me", "postgres://?user=me&host=/run/db"} {
		if config := mustParse(t, dsn); config.Database != "me" || config.Password != "pw" {
			t.Errorf("%s: database %q, password %q", dsn, config.Database, config.Password)
		}
	}
}
