package conninfo

import (
	"context"
	"fmt"
	"net"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// targets lists what pgx will try, in order. A host may come twice in a row: with TLS and without.
func targets(config *pgx.ConnConfig) []*pgconn.FallbackConfig {
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	return append([]*pgconn.FallbackConfig{first}, config.Fallbacks...)
}

func isSocket(host string) bool {
	network, _ := pgconn.NetworkAddress(host, 0)
	return network == "unix"
}

// setAddresses honours hostaddr. The host's name still serves for the password file and the certificate.
func (s settings) setAddresses(config *pgx.ConnConfig) error {
	if s["hostaddr"] == "" {
		return nil
	}
	addresses := strings.Split(s["hostaddr"], ",")
	hosts := slices.CompactFunc(targets(config), func(a, b *pgconn.FallbackConfig) bool {
		return a.Host == b.Host && a.Port == b.Port
	})
	if len(hosts) != len(addresses) {
		return cannotHonour("hostaddr", fmt.Sprintf("it has %d addresses for %d hosts", len(addresses), len(hosts)))
	}
	addressOf := map[string]string{}
	for i, address := range addresses {
		host := hosts[i].Host
		if address != "" && net.ParseIP(address) == nil {
			return s.invalid("hostaddr")
		}
		if address != "" && isSocket(host) {
			return cannotHonour("hostaddr", fmt.Sprintf("host %q is a Unix socket", host))
		}
		if earlier, seen := addressOf[host]; seen && earlier != address {
			return cannotHonour("hostaddr", fmt.Sprintf("it has two addresses for host %q", host))
		}
		addressOf[host] = address
	}
	lookUp := config.LookupFunc
	config.LookupFunc = func(ctx context.Context, host string) ([]string, error) {
		if address := addressOf[host]; address != "" {
			return []string{address}, nil
		}
		return lookUp(ctx, host)
	}
	return nil
}

// setDialer honours the keywords that concern the socket.
func (s settings) setDialer(config *pgx.ConnConfig) error {
	numbers := map[string]int{"keepalives": 1}
	for _, keyword := range []string{
		"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout",
	} {
		if s[keyword] == "" {
			continue
		}
		number, err := strconv.Atoi(strings.TrimSpace(s[keyword]))
		if err != nil {
			return s.invalid(keyword)
		}
		numbers[keyword] = max(number, 0)
	}
	dialer := net.Dialer{
		Timeout:   config.ConnectTimeout,
		KeepAlive: -1, // none, unless KeepAliveConfig enables them
		KeepAliveConfig: net.KeepAliveConfig{
			Enable:   numbers["keepalives"] != 0,
			Idle:     time.Duration(numbers["keepalives_idle"]) * time.Second,
			Interval: time.Duration(numbers["keepalives_interval"]) * time.Second,
			Count:    numbers["keepalives_count"],
		},
	}
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		switch socket := conn.(type) {
		case *net.UnixConn:
			err = checkPeer(socket, s["requirepeer"])
		case *net.TCPConn:
			err = setUserTimeout(socket, numbers["tcp_user_timeout"])
		}
		if err != nil && conn != nil {
			_ = conn.Close() // nothing was sent
			return nil, err
		}
		return conn, err
	}
	return nil
}

// checkPeer fails unless wanted is empty, or the name of the OS user who runs the server.
func checkPeer(conn *net.UnixConn, wanted string) error {
	if wanted == "" {
		return nil
	}
	uid, err := peerUID(conn)
	if err != nil {
		return cannotHonour("requirepeer", err.Error())
	}
	peer, err := user.LookupId(fmt.Sprint(uid))
	if err != nil {
		return cannotHonour("requirepeer", err.Error())
	}
	if peer.Username != wanted {
		return fmt.Errorf("%s asks for user %q, but the peer is %q", nameOf("requirepeer"), wanted, peer.Username)
	}
	return nil
}
