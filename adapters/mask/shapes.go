package mask

import (
	"encoding/base64"
	"strings"
)

// rule finds the secret, if any, that goes with the prefix at text[at:after]. It does not begin before at.
// A rule that finds none reads a bounded amount, or is tried only at the start of a word.
type rule struct {
	prefix string
	match  matcher
}

type matcher func(text string, at, after int) span

// shapes go by a prefix or a label, never by randomness alone, so hashes and UUIDs stay as they are.
func shapes() (rules []rule) {
	add := func(match matcher, prefixes ...string) {
		for _, prefix := range prefixes {
			rules = append(rules, rule{prefix, match})
		}
	}
	add(token(alphanumeric, 20), "ghp_", "gho_", "ghu_", "ghs_", "ghr_")                                       // GitHub
	add(token(word, 20), "github_pat_", "glpat-", "glrt-", "gldt-", "dckr_pat_", "GOCSPX-", "AGE-SECRET-KEY-") // GitHub, GitLab, Docker, Google, age
	add(token(word, 20), "xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-", "xoxe-", "xapp-")               // Slack
	add(token(word, 50), "pypi-AgE")
	add(token(word, 33), ":AA")                                                                  // Telegram, after the bot's id
	add(wordStart(token(word, 20)), "sk-ant-", "sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-") // Anthropic, OpenAI, OpenRouter
	add(wordStart(token(alphanumeric, 20)), "sk-", "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_")
	add(wordStart(token(alphanumeric, 30)), "hf_", "npm_", "gsk_", "xai-", "pplx-", "r8_", "shpat_", "dop_v1_", "lin_api_", "ntn_")
	add(wordStart(token(word, 35)), "AIza", "ya29.", "hvs.")                // Google, Vault
	add(wordStart(token(word, 30)), "syt_", "syr_")                         // Synapse
	add(wordStart(token(alphanumeric, 30)), "mat_", "mar_", "mct_", "mcr_") // Matrix Authentication Service
	add(wordStart(awsKeyID), "AKIA", "ASIA")
	add(wordStart(dotted(10, 10, 20)), "eyJ") // JSON Web Token
	add(wordStart(dotted(0, 22, 43)), "SG.")  // SendGrid
	add(wordStart(discordToken), "MT", "Mj", "Mz", "ND", "NT", "Nj", "Nz", "OD", "OT")
	add(labelled(base64Text, 40), "secret_access_key", "SECRET_ACCESS_KEY", "SecretAccessKey", "secretAccessKey", "AccountKey")
	add(labelled(word+".~+/=", 24), "Bearer ")
	add(labelled(word+"/", 40), "hooks.slack.com/services/", "discord.com/api/webhooks/", "discordapp.com/api/webhooks/")
	add(urlPassword, "://")
	add(privateKey, pemBegin)
	return rules
}

const (
	digits       = "0123456789"
	upper        = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lower        = "abcdefghijklmnopqrstuvwxyz"
	alphanumeric = lower + upper + digits
	word         = alphanumeric + "-_"
	base64Text   = alphanumeric + "+/="
)

// skip returns the index after the run of those bytes that begins at i.
func skip(text string, i int, bytes string) int {
	for i < len(text) && strings.IndexByte(bytes, text[i]) >= 0 {
		i++
	}
	return i
}

// looksGenerated tells a key from a placeholder such as xoxb-your-token-goes-here, by its first bytes.
func looksGenerated(text string) bool {
	text = text[:min(len(text), 64)]
	return strings.ContainsAny(text, digits) || strings.ContainsAny(text, upper) && strings.ContainsAny(text, lower)
}

// token is a prefix, then at least so many of those bytes.
func token(bytes string, least int) matcher {
	return func(text string, at, after int) span {
		start := text[after:skip(text[:min(len(text), after+64)], after, bytes)]
		if len(start) < least || !looksGenerated(start) {
			return span{}
		}
		return span{at, skip(text, after, bytes)}
	}
}

// wordStart is for a prefix that also turns up inside words, as sk- does in task-.
func wordStart(match matcher) matcher {
	return func(text string, at, after int) span {
		before := text[max(0, at-16):at]
		if trimmed := strings.TrimRight(before, "-_"); len(before)-len(trimmed) <= 2 { // As in a diff, or Markdown's emphasis.
			before = trimmed
		}
		if n := len(before); n > 0 && strings.IndexByte(word, before[n-1]) >= 0 && !endsInEscape(before) {
			return span{}
		}
		return match(text, at, after)
	}
}

// endsInEscape reports whether the last letter or digit belongs to \n, to %3D or to a terminal's colour code.
func endsInEscape(text string) bool {
	n := len(text)
	colour, isColour := strings.CutSuffix(text, "m")
	return n >= 2 && text[n-2] == '\\' || n >= 3 && text[n-3] == '%' || isColour && strings.HasSuffix(strings.TrimRight(colour, digits+";"), "\x1b[")
}

// awsKeyID leaves the id in a signed link, which is made to be passed on.
func awsKeyID(text string, at, after int) span {
	id := text[after:skip(text, after, alphanumeric)]
	if len(id) != 16 || id != strings.ToUpper(id) || strings.HasSuffix(text[:at], "X-Amz-Credential=") {
		return span{}
	}
	return span{at, after + len(id)}
}

// dotted is parts with dots between them, each of at least its length. The first may be the prefix alone.
func dotted(least ...int) matcher {
	return func(text string, at, _ int) span {
		end := at - 1
		for i, n := range least {
			if i > 0 && !strings.HasPrefix(text[end:], ".") {
				return span{}
			}
			start := end + 1
			if end = skip(text, start, word); end-start < n {
				return span{}
			}
		}
		return span{at, end}
	}
}

var discordParts = dotted(23, 6, 27)

// discordToken begins with its bot's id, in base 64.
func discordToken(text string, at, after int) span {
	found := discordParts(text, at, after)
	if found.end > 0 {
		if id, err := base64.RawURLEncoding.DecodeString(text[at : at+20]); err == nil && strings.Trim(string(id), digits) == "" {
			return found
		}
	}
	return span{}
}

// labelled is a value after its name, which stays. A name in code has no digit, or is shorter.
func labelled(bytes string, least int) matcher {
	return func(text string, _, after int) span {
		near := text[:min(len(text), after+96)]
		start := skip(near[:min(len(near), after+16)], after, " \t=:\"'\\")
		value := near[start:skip(near, start, bytes)]
		if len(value) < least || !strings.ContainsAny(value, digits) {
			return span{}
		}
		return span{start, start + len(strings.TrimRight(text[start:skip(text, start, bytes)], "."))}
	}
}

// urlPassword leaves the plain words and the variables that examples have there.
func urlPassword(text string, _, after int) span {
	colon := skip(text, after, word+".%")
	if !strings.HasPrefix(text[colon:], ":") {
		return span{}
	}
	end := skip(text, colon+1, word+".%~!*+=^&")
	if password := text[colon+1 : end]; !strings.HasPrefix(text[end:], "@") || len(password) < MinBytes || !looksGenerated(password) {
		return span{}
	}
	return span{colon + 1, end}
}

const (
	pemDashes = "-----"
	pemBegin  = pemDashes + "BEGIN "
	pemEnd    = pemDashes + "END "
)

// privateKey is a PEM block, however it is quoted or indented, or as much of one as there is.
// Code that only names the first line has no key after it.
func privateKey(text string, at, after int) span {
	const leastLine, mostHeaders, mostBetweenLines = 32, 200, 32
	text = text[:min(len(text), at+Margin)]
	body := skip(text, after, upper+digits+" ")
	if !strings.Contains(text[after:body], "PRIVATE KEY") || !strings.HasPrefix(text[body:], pemDashes) {
		return span{}
	}
	body += len(pemDashes)
	stop := len(text)
	if i := strings.Index(text[body:], pemDashes); i >= 0 {
		stop = body + i
	}
	end := 0
	for i, limit := body, body+mostHeaders; i < min(stop, limit); i++ {
		start := i
		if i = skip(text, i, base64Text); i-start >= leastLine {
			end, limit = i, i+mostBetweenLines
		}
	}
	if end == 0 {
		return span{}
	}
	if last := skip(text, stop, "-"); last > stop && strings.HasPrefix(text[last:], "END ") {
		end = skip(text, skip(text, last, upper+digits+" "), "-")
	}
	return span{at, end}
}
