package config

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"
)

func (l *loader) checkDatabase(at *position) {
	if !at.Given() {
		l.Database = "sqlite:greenroom.db"
	}
	scheme, rest, _ := strings.Cut(l.Database, ":")
	switch scheme = strings.ToLower(scheme); scheme {
	case "sqlite":
		rest = strings.TrimSpace(rest)
		if rest == "" || rest == ":memory:" || strings.HasPrefix(rest, "//") {
			at.Errorf("must name a file, as in sqlite:greenroom.db or sqlite:/var/lib/greenroom.db")
		}
		l.Database = "sqlite:" + l.absolute(rest)
	case "postgres", "postgresql", "mysql":
		l.Database = scheme + ":" + rest
		// An "@" in the path or a fragment is the rest of a password that ended the host early.
		switch u, err := url.Parse(l.Database); {
		case err != nil, !strings.HasPrefix(rest, "//"), strings.Contains(rest, "#"), strings.Contains(u.Path, "@"), scheme == "mysql" && len(u.Path) <= len("/"):
			at.Errorf("must look like %s://USER:PASSWORD@HOST/NAME, with any of / ? # %% in the password percent-encoded", scheme)
		case scheme == "mysql":
			if err := CheckMySQLParameters(u.Query()); err != nil {
				at.Errorf("%v", err)
			}
		}
	default:
		at.Errorf("must start with sqlite:, postgres://, postgresql:// or mysql://")
	}
}

// CheckMySQLParameters refuses any parameter that a mysql:// URL may not have.
func CheckMySQLParameters(query url.Values) error {
	for key := range query {
		if key != "tls" && key != "socket" {
			return errors.New("takes only the parameters tls and socket")
		}
	}
	return nil
}

func (l *loader) checkHTTP(at *position, flag string) {
	listenAt, tokenAt := at.Key("listen"), at.Key("token")
	if flag != "" {
		listenAt = l.report.Flag("--listen")
	}
	l.HTTP.Listen = cmp.Or(flag, l.HTTP.Listen, "127.0.0.1:8787")
	credential(tokenAt, l.HTTP.Token)

	host, port, err := net.SplitHostPort(l.HTTP.Listen)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	switch {
	case err != nil:
		listenAt.Errorf("%q is not a host and a port, such as 127.0.0.1:8787", l.HTTP.Listen)
	case l.HTTP.Token != "" || strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback():
	case tokenAt.Given():
		tokenAt.Errorf("must not be empty, since other machines can reach %s", l.HTTP.Listen)
	default:
		listenAt.Errorf("other machines can reach %s: set http.token, or listen on 127.0.0.1", l.HTTP.Listen)
	}
}
