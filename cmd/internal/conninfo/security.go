package conninfo

import (
	"crypto/tls"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// unsupported are the keywords that are refused whatever their value.
var unsupported = []string{
	"oauth_client_id", "oauth_client_secret", "oauth_issuer", "oauth_scope",
	"scram_client_key", "scram_server_key", "sslkeylogfile",
}

var tlsVersions = map[string]uint16{
	"":        0, // Go's default, which is libpq's too
	"tlsv1":   tls.VersionTLS10,
	"tlsv1.1": tls.VersionTLS11,
	"tlsv1.2": tls.VersionTLS12,
	"tlsv1.3": tls.VersionTLS13,
}

// refuseUnsupported fails where libpq would give a protection that pgx cannot.
func (s settings) refuseUnsupported(config *pgx.ConnConfig) error {
	for _, keyword := range unsupported {
		if s[keyword] != "" {
			return cannotHonour(keyword, "it is not supported")
		}
	}
	switch s["gssencmode"] {
	case "", "disable", "prefer":
	case "require":
		return cannotHonour("gssencmode", "GSSAPI encryption is not supported")
	default:
		return s.invalid("gssencmode")
	}
	for _, target := range targets(config) {
		if err := s.refuseRevocationLists(target.TLSConfig); err != nil {
			return err
		}
	}
	return nil
}

func (s settings) refuseRevocationLists(config *tls.Config) error {
	const why = "certificate revocation lists are not supported"
	if config == nil {
		return nil
	}
	for _, keyword := range []string{"sslcrl", "sslcrldir"} {
		if s[keyword] != "" {
			return cannotHonour(keyword, why)
		}
	}
	// With a root certificate, libpq also heeds a list in the default place.
	if _, waived := s["sslcrl"]; waived || config.RootCAs == nil {
		return nil
	}
	path := defaultRevocationList()
	if _, err := os.Stat(path); err == nil {
		return cannotHonour("sslcrl", fmt.Sprintf("%s; give sslcrl='' to connect without %q", why, path))
	}
	return nil
}

func defaultRevocationList() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(os.Getenv("APPDATA"), "postgresql", "root.crl")
	}
	return filepath.Join(os.Getenv("HOME"), ".postgresql", "root.crl")
}

// requireSSL honours the old spelling of sslmode=require, by leaving out the tries without TLS.
func (s settings) requireSSL(config *pgx.ConnConfig) error {
	if !strings.HasPrefix(s["requiressl"], "1") {
		return nil
	}
	safe := slices.DeleteFunc(targets(config), func(target *pgconn.FallbackConfig) bool {
		return target.TLSConfig == nil && !isSocket(target.Host)
	})
	if len(safe) == 0 {
		return cannotHonour("requiressl", "sslmode is disable")
	}
	config.Host = safe[0].Host
	config.Port = safe[0].Port
	config.TLSConfig = safe[0].TLSConfig
	config.Fallbacks = safe[1:]
	return nil
}

func (s settings) limitTLSVersions(config *pgx.ConnConfig) error {
	lowest, ok := tlsVersions[strings.ToLower(s["ssl_min_protocol_version"])]
	if !ok {
		return s.invalid("ssl_min_protocol_version")
	}
	highest, ok := tlsVersions[strings.ToLower(s["ssl_max_protocol_version"])]
	if !ok || highest != 0 && highest < lowest {
		return s.invalid("ssl_max_protocol_version")
	}
	for _, target := range targets(config) {
		if target.TLSConfig != nil {
			target.TLSConfig.MinVersion = lowest
			target.TLSConfig.MaxVersion = highest
		}
	}
	return nil
}
