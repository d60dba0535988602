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
)

// A field that may hold a secret has the tag secret, with one of these values.
const (
	secretWhole = "whole" // a token or a key
	secretMaybe = "maybe" // a header or a variable, which may also be harmless, such as "1"
	secretInURL = "url"   // a password or a key within a URL
)

const (
	mask = "***"
	// minSecretBytes is the length from which a value is unlikely to turn up in other text by chance.
	minSecretBytes = 8
)

// MarshalJSON returns the effective configuration under the file's own keys, with durations as
// text and secrets masked.
func (c *Config) MarshalJSON() ([]byte, error) {
	redactor := c.Redactor()
	return json.Marshal(plain(reflect.ValueOf(*c), "", func(text, secret string) string {
		switch {
		case text == "" || secret == "":
		case secret == secretInURL:
			text, _ = splitURL(text)
		default:
			return mask
		}
		return redactor.Replace(text)
	}))
}

// secrets returns every token, key and password, the longest first.
// The value of a header or a tool's variable counts if it has eight bytes or more.
func (c *Config) secrets() []string {
	secrets := slices.Clone(c.envSecrets)
	plain(reflect.ValueOf(*c), "", func(text, secret string) string {
		switch secret {
		case secretWhole:
			secrets = append(secrets, text)
		case secretInURL:
			_, inURL := splitURL(text)
			secrets = append(secrets, inURL...)
		case secretMaybe:
			for _, part := range []string{strings.TrimSpace(text), authScheme.ReplaceAllString(text, "")} {
				if len(part) >= minSecretBytes {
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
)

// lookupEnv records the secrets that it returns, since they may be used in any setting, such as argv.
func (c *Config) lookupEnv(name string) (string, bool) {
	value, set := os.LookupEnv(name)
	if secret := strings.TrimSpace(value); len(secret) >= minSecretBytes && secretName.MatchString(name) {
		c.envSecrets = append(c.envSecrets, secret)
	}
	return value, set
}

// redact masks the secrets in errors. None quotes a secret setting, but a secret can be typed under the wrong key.
func (c *Config) redact(lines []string) []string {
	redactor := c.Redactor()
	for i, line := range lines {
		lines[i] = redactor.Replace(line)
	}
	return lines
}

// Redactor masks, in any text, each of the secrets that is too long to be an ordinary word.
func (c *Config) Redactor() *strings.Replacer {
	secrets := slices.DeleteFunc(c.secrets(), func(s string) bool { return len(s) < minSecretBytes })
	pairs := make([]string, 0, 2*len(secrets))
	for _, secret := range secrets {
		pairs = append(pairs, secret, mask)
	}
	return strings.NewReplacer(pairs...)
}

// splitURL masks the secrets in a URL, and returns them both as they were typed and decoded.
func splitURL(address string) (masked string, secrets []string) {
	if strings.HasPrefix(address, "sqlite:") {
		return address, nil
	}
	u, err := url.Parse(address)
	if err != nil {
		return mask, []string{address}
	}
	hide := func(typed string, unescape func(string) (string, error)) string {
		decoded, _ := unescape(typed)
		secrets = append(secrets, typed, decoded)
		return mask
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
			if key := field.Tag.Get("koanf"); key != "" && key != "-" && !field.Anonymous {
				object[key] = plain(v.FieldByIndex(field.Index), field.Tag.Get("secret"), show)
			}
		}
		return object
	case reflect.Map:
		object := map[string]any{}
		for key, value := range v.Seq2() {
			object[key.String()] = plain(value, secret, show)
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
