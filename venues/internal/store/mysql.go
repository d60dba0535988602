package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"
	gormmysql "gorm.io/driver/mysql"
	"gorm.io/gorm"
)

// The error numbers that are handled specially.
const (
	mysqlNoDatabase = 1049
	mysqlNoTable    = 1146
)

func mysqlAt(u *url.URL, set settings) (*dialect, error) {
	config, err := mysqlConfig(u)
	if err != nil {
		return nil, fmt.Errorf("the URL of %s: %w", nameOf(u), err)
	}
	return &dialect{
		name: nameOf(u), folder: "mysql", goose: goose.DialectMySQL, begin: "BEGIN",
		now: "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) DIV 1000)",
		open: func(p purpose) (*sql.DB, error) {
			own := config.Clone()
			own.ReadTimeout, own.WriteTimeout = set.ioTimeoutFor(p), set.ioTimeoutFor(p)
			if p == writing { // MySQL's idle timeout applies outside transactions too, so the writer pings.
				seconds := fmt.Sprint(math.Ceil(set.idleTimeout().Seconds()))
				own.Params["wait_timeout"], own.Params["net_read_timeout"], own.Params["net_write_timeout"] = seconds, seconds, seconds
			}
			connector, err := mysql.NewConnector(own)
			if err != nil {
				return nil, err
			}
			return sql.OpenDB(timeoutConnector{connector, min(connectTimeout, set.ioTimeout)}), nil
		},
		gorm: func(conn gorm.ConnPool) gorm.Dialector {
			return gormmysql.New(gormmysql.Config{Conn: conn, SkipInitializeWithVersion: true})
		},
		isDataError: func(err error) bool {
			e, ok := errors.AsType[*mysql.MySQLError](err)
			return ok && isDataErrorState(string(e.SQLState[:]))
		},
		isMissing: func(err error) bool {
			e, ok := errors.AsType[*mysql.MySQLError](err)
			return ok && (e.Number == mysqlNoDatabase || e.Number == mysqlNoTable)
		},
	}, nil
}

func mysqlConfig(u *url.URL) (*mysql.Config, error) {
	c := mysql.NewConfig()
	c.User = u.User.Username()
	c.Passwd, _ = u.User.Password()
	c.Net, c.Addr = "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306"))
	if c.DBName = strings.TrimPrefix(u.Path, "/"); c.DBName == "" {
		return nil, errors.New("it names no database")
	}
	c.TLSConfig = "preferred"
	for key, values := range u.Query() {
		switch key {
		case "tls":
			c.TLSConfig = values[0]
		case "socket":
			c.Net, c.Addr = "unix", values[0]
		default:
			return nil, fmt.Errorf("its parameter %q is unknown: there are tls (true, false, skip-verify or preferred) and socket", key)
		}
	}
	c.Logger = &mysql.NopLogger{}
	c.ClientFoundRows = true // An update counts the rows that it finds, as on the other databases.
	c.MaxAllowedPacket = 0   // Use the server's limit, so that a write over it gets an error that says so.
	// Whatever the server's defaults, a key that is too long is refused, never truncated.
	c.Params = map[string]string{"sql_mode": "'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'", "autocommit": "1"}
	return c, nil
}

// timeoutConnector limits the handshake too. The driver's own timeout covers only dialling.
type timeoutConnector struct {
	driver.Connector
	timeout time.Duration
}

func (c timeoutConnector) Connect(ctx context.Context) (driver.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	return c.Connector.Connect(ctx)
}
