package cluster

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
)

// The extensions that StartEngine knows.
const (
	TimescaleDB = "timescaledb"
	Citus       = "citus"
)

// engineSettings keep each engine from reporting to its makers, and from connecting other than by socket.
var engineSettings = map[string]map[string]string{
	TimescaleDB: {
		"timescaledb.telemetry_level":        "off",
		"timescaledb.max_background_workers": "0",
		// A transaction holds several locks for each chunk.
		"max_locks_per_transaction": "512",
	},
	Citus: {
		"citus.enable_statistics_collection": "off",
		"citus.node_conninfo":                "sslmode=disable",
	},
}

// CheckEngine says so if PG_CONFIG's server does not have an engine's extension.
func CheckEngine(extension string) error {
	install, err := findInstallation()
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(install.shareDir, "extension", extension+".control")); err != nil {
		return fmt.Errorf("the server in %s lacks the extension %s: set PG_CONFIG to the pg_config of one that has it",
			install.binDir, extension)
	}
	return nil
}

// StartEngine is Start for a server whose database postgres has an engine's extension.
// With Citus it is a coordinator, which has two Nodes.
func StartEngine(extension string, config Config) (*Cluster, error) {
	if err := CheckEngine(extension); err != nil {
		return nil, err
	}
	settings := map[string]string{"shared_preload_libraries": extension}
	maps.Copy(settings, engineSettings[extension])
	maps.Copy(settings, config.Settings)
	config.Settings = settings
	c, err := startWithExtension(extension, config)
	if err != nil || extension != Citus {
		return c, err
	}
	if err := c.addNodes(config); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func startWithExtension(extension string, config Config) (*Cluster, error) {
	c, err := Start(config)
	if err != nil {
		return nil, err
	}
	if err := c.exec("CREATE EXTENSION " + extension); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) addNodes(config Config) error {
	err := c.exec(fmt.Sprintf("SELECT citus_set_coordinator_host(%s, %d)", Literal(c.SocketDir), Port))
	if err != nil {
		return err
	}
	// Citus creates each extension on every node, so these need pgchute's files too.
	config.Program = c.Binary
	for range 2 {
		node, err := startWithExtension(Citus, config)
		if err != nil {
			return err
		}
		c.Nodes = append(c.Nodes, node)
		if err := c.exec(fmt.Sprintf("SELECT citus_add_node(%s, %d)", Literal(node.SocketDir), Port)); err != nil {
			return err
		}
	}
	return nil
}

// exec runs a statement in database postgres.
func (c *Cluster) exec(statement string) error {
	ctx := context.Background()
	conn, err := c.Connect(ctx, "postgres")
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}
