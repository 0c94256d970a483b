// Package conninfo reads connection settings as libpq does.
//
//	string, service file, PG* variables --pgx--> config --the keywords that pgx lacks--> config
//
// pgx takes any keyword that it does not know for a server setting, and overlooks its variable.
// This package takes libpq's back out, and honours each or refuses it by name.
package conninfo

import (
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgchute/pgchute/preprocess"
)

// keywords are those of libpq 18 that pgx lacks, each with its variable if it has one.
var keywords = map[string]string{
	"fallback_application_name": "",
	"gssencmode":                "PGGSSENCMODE",
	"hostaddr":                  "PGHOSTADDR",
	"keepalives":                "",
	"keepalives_count":          "",
	"keepalives_idle":           "",
	"keepalives_interval":       "",
	"oauth_client_id":           "",
	"oauth_client_secret":       "",
	"oauth_issuer":              "",
	"oauth_scope":               "",
	"requirepeer":               "PGREQUIREPEER",
	"requiressl":                "PGREQUIRESSL",
	"scram_client_key":          "",
	"scram_server_key":          "",
	"ssl_max_protocol_version":  "PGSSLMAXPROTOCOLVERSION",
	"ssl_min_protocol_version":  "PGSSLMINPROTOCOLVERSION",
	"sslcrl":                    "PGSSLCRL",
	"sslcrldir":                 "PGSSLCRLDIR",
	"sslkeylogfile":             "",
	"tcp_user_timeout":          "",

	// These have no effect. There is no GSSAPI, no supported server compresses,
	// and all the connections of a load must reach one host.
	"gssdelegation":      "",
	"gsslib":             "",
	"load_balance_hosts": "",
	"sslcompression":     "",
}

// sessionVariables give the defaults of server settings.
var sessionVariables = map[string]string{"datestyle": "PGDATESTYLE", "geqo": "PGGEQO", "timezone": "PGTZ"}

// settings holds the values of those keywords that were given.
type settings map[string]string

// Parse takes what psql's option --dbname does: keywords and values, a URL, or the name of a database.
func Parse(dsn string) (*pgx.ConnConfig, error) {
	if strings.TrimSpace(dsn) != "" && !isURL(dsn) && !strings.Contains(dsn, "=") {
		dsn = withDefault("", "dbname", dsn)
	}
	config, err := parseWithService(dsn)
	if err != nil {
		return nil, err
	}
	given := takeSettings(config)
	// pgx derives the password and the TLS settings from the host and the database, so it must see their defaults.
	completed := dsn
	if given["hostaddr"] != "" && isSocket(config.Host) {
		completed = withDefault(completed, "host", given["hostaddr"])
	}
	if config.Database == "" {
		completed = withDefault(completed, "dbname", config.User)
	}
	if completed != dsn {
		config, err = parseWithService(completed)
		if err != nil {
			return nil, err
		}
		given = takeSettings(config)
	}
	steps := []func(*pgx.ConnConfig) error{
		given.refuseUnsupported, given.requireSSL, given.limitTLSVersions, given.setAddresses, given.setDialer,
	}
	for _, step := range steps {
		if err := step(config); err != nil {
			return nil, err
		}
	}
	given.setSession(config.RuntimeParams)
	return config, nil
}

// takeSettings leaves only server settings in config.RuntimeParams.
func takeSettings(config *pgx.ConnConfig) settings {
	given := settings{}
	for keyword, variable := range keywords {
		if value, ok := config.RuntimeParams[keyword]; ok {
			given[keyword] = value
		} else if value := os.Getenv(variable); value != "" {
			given[keyword] = value
		}
		delete(config.RuntimeParams, keyword)
	}
	return given
}

// setSession adds the server settings that the connection string leaves open.
func (s settings) setSession(params map[string]string) {
	if params["application_name"] == "" && s["fallback_application_name"] != "" {
		params["application_name"] = s["fallback_application_name"]
	}
	named := map[string]bool{}
	for name := range params {
		named[strings.ToLower(name)] = true
	}
	for name, variable := range sessionVariables {
		if value := os.Getenv(variable); value != "" && !named[name] {
			params[name] = value
		}
		if strings.EqualFold(params[name], "default") {
			delete(params, name)
		}
	}
}

func isURL(dsn string) bool {
	return strings.HasPrefix(dsn, "postgresql://") || strings.HasPrefix(dsn, "postgres://")
}

var quoter = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// withDefault adds a keyword that dsn lacks.
func withDefault(dsn, keyword, value string) string {
	if !isURL(dsn) {
		return fmt.Sprintf("%s='%s' %s", keyword, quoter.Replace(value), dsn)
	}
	// A question mark in the password does not start the parameters.
	_, rest, _ := strings.Cut(dsn, "://")
	if i := strings.IndexAny(rest, "@/"); i >= 0 && rest[i] == '@' {
		rest = rest[i:]
	}
	switch {
	case !strings.Contains(rest, "?"):
		dsn += "?"
	case !strings.HasSuffix(rest, "?") && !strings.HasSuffix(rest, "&"):
		dsn += "&"
	}
	return dsn + keyword + "=" + strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

// nameOf returns a keyword as messages show it: with its variable, from which the value may have come.
func nameOf(keyword string) string {
	if variable := keywords[keyword]; os.Getenv(variable) != "" {
		return fmt.Sprintf("connection option %q (%s)", keyword, variable)
	}
	return fmt.Sprintf("connection option %q", keyword)
}

func (s settings) invalid(keyword string) error {
	message := fmt.Sprintf("invalid value %q for %s", s[keyword], nameOf(keyword))
	return &preprocess.Error{Code: "08001", Message: message}
}

// cannotHonour does not show the value, which may be a secret.
func cannotHonour(keyword, why string) error {
	return &preprocess.Error{Code: "08001", Message: fmt.Sprintf("cannot honour %s: %s", nameOf(keyword), why)}
}
