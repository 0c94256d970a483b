package cluster

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// initdb creates the data directory and writes its configuration.
func (c *Cluster) initdb(config Config) error {
	cmd := c.asServerUser(filepath.Join(c.install.binDir, "initdb"),
		"--pgdata", c.DataDir, "--username", c.User, "--encoding=UTF8", "--locale=C", "--auth=trust", "--no-sync")
	cmd.Env = c.serverEnv()
	if config.Password != "" {
		path, err := c.WriteFile("superuser-password", []byte(config.Password))
		if err != nil {
			return err
		}
		cmd.Args = append(cmd.Args, "--pwfile", path)
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb as %s, who must be able to reach %s and %s (set by PG_CONFIG and TMPDIR): %w\n%s",
			c.User, c.install.binDir, c.root, err, out)
	}
	// Both files exist, so they keep their owner.
	if err := os.WriteFile(filepath.Join(c.DataDir, "pg_hba.conf"), []byte(config.hba()), 0o600); err != nil {
		return err
	}
	path := filepath.Join(c.DataDir, "postgresql.conf")
	stock, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, appendSettings(stock, config.settings(c.SocketDir)), 0o600)
}

func (config Config) hba() string {
	switch {
	case config.HBA != "":
		return config.HBA + "\n"
	case config.Password != "":
		return "local all all scram-sha-256\n"
	case config.PeerAuth:
		return "local all all peer\n"
	}
	return "local all all trust\n"
}

func (config Config) settings(socketDir string) map[string]string {
	settings := map[string]string{
		"listen_addresses":        "",
		"port":                    strconv.Itoa(Port),
		"unix_socket_directories": socketDir,
		"timezone":                "UTC",
		"log_timezone":            "UTC",
	}
	if !config.Durable {
		settings["fsync"], settings["full_page_writes"] = "off", "off"
	}
	if config.Settings["shared_preload_libraries"] == Citus {
		// It would connect to itself by TCP.
		settings["citus.local_hostname"] = socketDir
	}
	if config.Language != "" {
		settings["lc_messages"] = config.Language + ".UTF-8"
	}
	for name, value := range config.Settings {
		settings[strings.ToLower(name)] = value
	}
	return settings
}

func appendSettings(dst []byte, settings map[string]string) []byte {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		dst = fmt.Appendf(dst, "%s = %s\n", name, quote(settings[name]))
	}
	return dst
}

// quote suits both postgresql.conf and libpq's connection strings.
func quote(value string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value) + "'"
}
