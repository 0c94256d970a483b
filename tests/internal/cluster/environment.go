package cluster

import (
	"os"
	"strings"
)

// isolateEnvironment removes the variables that could send a client to some
// other server, of PostgreSQL or of S3, or change its session.
func isolateEnvironment() error {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		ours := name == "PG_CONFIG" || strings.HasPrefix(name, "PGCHUTE")
		forS3 := strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "RCLONE_")
		if !ours && (strings.HasPrefix(name, "PG") || name == "PSQLRC" || forS3) {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	if buildSetting("-race") != "true" {
		return nil
	}
	// By default each child built with the race detector sleeps a second on exit.
	const noSleep = "atexit_sleep_ms=0"
	if options := os.Getenv("GORACE"); !strings.Contains(options, noSleep) {
		return os.Setenv("GORACE", strings.TrimSpace(options+" "+noSleep))
	}
	return nil
}

// serverEnv says nothing of how to connect, so that dblink sessions must work
// that out as they would in production. HOME hides the user's .psqlrc, .pgpass and .aws.
func (c *Cluster) serverEnv() []string {
	name := c.account.name
	env := append(os.Environ(), "HOME="+c.root, "USER="+name, "LOGNAME="+name, "LC_ALL=C", "TZ=UTC")
	env = append(env, "AWS_EC2_METADATA_DISABLED=true")
	if c.locales != "" {
		// gettext prefers LANGUAGE to the locale.
		env = append(env, "LOCPATH="+c.locales, "LANGUAGE=")
	}
	return env
}
