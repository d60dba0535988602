package config

import (
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters/mask"
)

// A field that may hold a secret has the tag secret, with one of these values.
const (
	secretWhole = "whole" // a token or a key
	secretMaybe = "maybe" // a header or a variable, which may also be harmless, such as "production"
	secretNamed = "named" // set by plain for such a value whose name says that it is secret
	secretInURL = "url"   // a password or a key within a URL
)

const stars = "***"

// MarshalJSON returns the effective configuration under the file's own keys, with durations as
// text and secrets masked.
func (c *Config) MarshalJSON() ([]byte, error) {
	masker := c.Masker()
	return json.Marshal(plain(reflect.ValueOf(*c), "", func(text, secret string) string {
		switch {
		case text == "" || secret == "":
		case secret == secretInURL:
			text, _ = splitURL(text)
		default:
			return stars
		}
		return masker.Stars(text)
	}))
}

// secrets returns every token, key and password, the longest first.
// People's messages are masked too, so it leaves out values that are ordinary words there.
func (c *Config) secrets() []string {
	secrets := slices.Clone(c.envSecrets)
	plain(reflect.ValueOf(*c), "", func(text, secret string) string {
		switch secret {
		case secretWhole:
			secrets = append(secrets, text)
		case secretInURL:
			secrets = append(secrets, secretsInURL(text)...)
		case secretMaybe, secretNamed:
			if strings.Contains(text, "://") {
				secrets = append(secrets, secretsInURL(text)...)
			}
			for _, part := range []string{strings.TrimSpace(text), authScheme.ReplaceAllString(text, "")} {
				if len(part) >= mask.MinBytes && (secret == secretNamed || looksLikeKey(part)) {
					secrets = append(secrets, part)
				}
			}
		}
		return ""
	})
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.DeleteFunc(slices.Compact(secrets), func(s string) bool { return s == "" })
}

var (
	authScheme = regexp.MustCompile(`(?i)^(bearer|basic|token) +`)
	secretName = regexp.MustCompile(`(?i)(token|key|secret|password|passwd|pass|pwd|signature|sig)$`)
	// secretEntry is for the name of a header or of a program's variable.
	secretEntry = regexp.MustCompile(`(?i)token|key|secret|pass|pwd|auth|cookie|credential|session|signature|dsn|webhook|(^|[_-])pat$`)
	keyText     = regexp.MustCompile(`^\w[\w+/=.~-]{15,}$`)
)

func looksLikeKey(value string) bool {
	return keyText.MatchString(value) && strings.ContainsAny(value, "0123456789")
}

// secretsInURL leaves out a password that is the user's name, as in postgres://postgres:postgres@host.
func secretsInURL(address string) []string {
	_, secrets := splitURL(address)
	if u, err := url.Parse(address); err == nil {
		if password, given := u.User.Password(); given && password == u.User.Username() {
			return slices.DeleteFunc(secrets, func(s string) bool { return s == password })
		}
	}
	return secrets
}

// lookupEnv records the secrets that it returns, since they may be used in any setting, such as argv.
func (c *Config) lookupEnv(name string) (string, bool) {
	value, set := os.LookupEnv(name)
	if secret := strings.TrimSpace(value); len(secret) >= mask.MinBytes && secretName.MatchString(name) {
		c.envSecrets = append(c.envSecrets, secret)
	}
	return value, set
}

// redact masks the secrets in errors. None quotes a secret setting, but a secret can be typed under the wrong key.
func (c *Config) redact(lines []string) []string {
	masker := c.Masker()
	for i, line := range lines {
		lines[i] = masker.Stars(line)
	}
	return lines
}

// Masker masks the configuration's secrets, and the well-known shapes of others. Build it once.
func (c *Config) Masker() *mask.Masker { return mask.New(c.secrets()...) }

// splitURL masks the secrets in a URL, and returns them both as they were typed and decoded.
func splitURL(address string) (masked string, secrets []string) {
	if strings.HasPrefix(address, "sqlite:") {
		return address, nil
	}
	u, err := url.Parse(address)
	if err != nil {
		return stars, []string{address}
	}
	hide := func(typed string, unescape func(string) (string, error)) string {
		decoded, _ := unescape(typed)
		secrets = append(secrets, typed, decoded)
		return stars
	}
	head, query, hasQuery := strings.Cut(address, "?")
	if u.User != nil {
		scheme, rest, _ := strings.Cut(head, "//")
		authority, _, _ := strings.Cut(rest, "/")
		userinfo := rest[:max(strings.LastIndex(authority, "@"), 0)]
		if user, password, found := strings.Cut(userinfo, ":"); found {
			head = scheme + "//" + user + ":" + hide(password, url.PathUnescape) + rest[len(userinfo):]
		} else if strings.HasPrefix(u.Scheme, "http") {
			head = scheme + "//" + hide(user, url.PathUnescape) + rest[len(userinfo):]
		}
	}
	if !hasQuery {
		return head, secrets
	}
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		if name, value, _ := strings.Cut(parameter, "="); secretName.MatchString(name) {
			parameters[i] = name + "=" + hide(value, url.QueryUnescape)
		}
	}
	return head + "?" + strings.Join(parameters, "&"), secrets
}

// plain turns settings into JSON values under the file's keys. Each text passes through show,
// with the secret tag of its field.
func plain(v reflect.Value, secret string, show func(text, secret string) string) any {
	switch v.Kind() {
	case reflect.Struct:
		object := map[string]any{}
		for _, field := range reflect.VisibleFields(v.Type()) {
			omitted := field.Tag.Get("empty") == "omit" && v.FieldByIndex(field.Index).IsZero()
			if key := field.Tag.Get("koanf"); key != "" && key != "-" && !field.Anonymous && !omitted {
				object[key] = plain(v.FieldByIndex(field.Index), field.Tag.Get("secret"), show)
			}
		}
		return object
	case reflect.Map:
		object := map[string]any{}
		for key, value := range v.Seq2() {
			tag := secret
			if tag == secretMaybe && secretEntry.MatchString(key.String()) {
				tag = secretNamed
			}
			object[key.String()] = plain(value, tag, show)
		}
		return object
	case reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = plain(v.Index(i), secret, show)
		}
		return list
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		return plain(v.Elem(), secret, show)
	case reflect.String:
		return show(v.String(), secret)
	default:
		if d, ok := v.Interface().(time.Duration); ok {
			return d.String()
		}
		return v.Interface()
	}
}
