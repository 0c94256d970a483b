package tests

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// runClientWith runs a load of stdin into table t with further variables, and returns all its output.
func (s *session) runClientWith(variables []string, stdin string, args ...string) (output string, status int) {
	s.t.Helper()
	command := append(append(variables, "pgchute", "load", "--table=t", "-"), args...)
	out, errs, status := runProgram(s.t, s.database, stdin, "env", command...)
	return out + errs, status
}

func TestClientTakesLibpqsSettings(t *testing.T) {
	s := newDatabase(t, `CREATE TABLE t (day date,
		application text DEFAULT current_setting('application_name'), geqo text DEFAULT current_setting('geqo'))`)
	system, put := dropFolder(t, "etc")
	put("pg_service.conf", "[shop]\ndbname="+s.database+"\napplication_name=system\nkeepalives=1\n"+
		"[strict]\ngssencmode=require\n")
	put("own.conf", "[other]\ndbname=nowhere\n")
	const elsewhere = "PGDATABASE=nowhere "
	inSystem := elsewhere + "PGSYSCONFDIR=" + system
	for _, c := range []struct{ variables, dsn, row, refusal string }{
		{dsn: "keepalives=1 keepalives_idle=30 keepalives_interval=5 keepalives_count=3 tcp_user_timeout=9000"},
		{dsn: "gssencmode=disable sslcompression=0 gsslib=gssapi gssdelegation=0 load_balance_hosts=disable"},
		{dsn: "postgresql://?gssencmode=prefer&ssl_min_protocol_version=TLSv1.3&requirepeer=" + server.User},
		{dsn: "fallback_application_name=nightly", row: "2020-01-02|nightly|on"},
		{variables: "PGAPPNAME=mine", dsn: "fallback_application_name=nightly", row: "2020-01-02|mine|on"},
		{variables: elsewhere, dsn: s.database},
		{variables: "PGDATESTYLE=ISO,DMY PGGEQO=off PGTZ=default", row: "2020-02-01|pgchute|off"},
		{variables: "PGDATESTYLE=ISO,DMY", dsn: "DateStyle=MDY"},
		{variables: inSystem, dsn: "service=shop", row: "2020-01-02|system|on"},
		{variables: inSystem, dsn: "postgres://?service=shop", row: "2020-01-02|system|on"},
		{
			variables: inSystem + " PGSERVICE=shop PGSERVICEFILE=" + filepath.Join(system, "own.conf"),
			row:       "2020-01-02|system|on",
		},
		{variables: inSystem, dsn: "service=absent", refusal: "unable to find service: absent"},
		{variables: inSystem, dsn: "service=strict", refusal: `"gssencmode"`},
		{variables: "PGGSSENCMODE=require", refusal: "PGGSSENCMODE"},
		{variables: "PGREQUIREPEER=somebody", refusal: "PGREQUIREPEER"},
		{dsn: "requirepeer=somebody", refusal: `"requirepeer" asks for user "somebody"`},
		{dsn: "keepalives=often", refusal: `invalid value "often"`},
	} {
		s.exec("TRUNCATE t")
		output, status := s.runClientWith(strings.Fields(c.variables), "01/02/2020\n",
			"--dsn", c.dsn, "--copy-compatible", "--format=csv", "--columns=day")
		if (status != 0) != (c.refusal != "") || !strings.Contains(output, c.refusal) {
			t.Fatalf("%+v: status %d: %s", c, status, output)
		}
		if c.refusal == "" {
			s.want("TABLE t", cmp.Or(c.row, "2020-01-02|pgchute|on"))
		}
	}
}

func TestClientsRejectsDoNotDependOnSettings(t *testing.T) {
	s := newDatabase(t, `CREATE TABLE t (id int PRIMARY KEY CHECK (id <> 3), "null" text, at point, x float8)`)
	const header, bad = "id,null,at,x\n", `x,a\b é,,` + "\n" + `3,\x41,,` + "\n" + `4,'\',nowhere,` + "\n"
	const good = `1,a\b,"(0.1234567890123,2)",0.1234567890123456` + "\n"
	rejects := writeFile(t, "rejects.csv", "")
	for _, settings := range []string{
		"bytea_output=escape extra_float_digits=-10 DateStyle=German client_encoding=LATIN1",
		"standard_conforming_strings=off array_nulls=off transform_null_equals=on row_security=off",
		"quote_all_identifiers=on search_path=pg_temp,public,pg_catalog client_min_messages=debug1",
		"default_transaction_isolation=serializable check_function_bodies=off synchronous_commit=off",
	} {
		options := []string{"PGOPTIONS=-c " + strings.ReplaceAll(settings, " ", " -c ")}
		for _, mode := range []string{"append", "upsert"} {
			s.exec("TRUNCATE t")
			output, status := s.runClientWith(options, header+good+bad,
				"--mode", mode, "--max-errors=3", "--rejects", rejects)
			got, err := os.ReadFile(rejects)
			if status != 2 || err != nil || string(got) != header+bad {
				t.Fatalf("%s, %s: status %d, rejects %q, %v: %s", settings, mode, status, got, err, output)
			}
			s.want("TABLE t", `1|a\b|(0.1234567890123,2)|0.1234567890123456`)
		}
	}
}

func TestClientNamesTheLineOfACharacterThatTheDatabaseLacks(t *testing.T) {
	s := createDatabase(t, "TEMPLATE template0 ENCODING 'LATIN1'", "CREATE TABLE t (id int PRIMARY KEY, note text)")
	path := writeFile(t, "in-€.csv", strings.Replace(plainItems(1, 600), "note 501", "5 €", 1))
	for _, flag := range []string{"--workers=1", inChunks, "--mode=upsert", "--copy-compatible"} {
		s.startClient(flag, "--format=csv", "--header", "--json", path).want(1, `"code":"22P05"`, `"line":502`)
	}
	for _, mode := range []string{"append", "upsert"} {
		s.startClient("--mode", mode, "--max-errors=1", path).want(2, `rejected "501,5 €"`, "line 502")
	}
	// Any error of the reader may quote such a character.
	path = writeFile(t, "in.csv", plainItems(1001, 1500)+"1501,a,€\n")
	s.startClient("--json", path).want(1, `"code":"22P04"`, `"line":502`)
}
