package a2a

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/a2aproject/a2a-go/v2/log"

	"github.com/greenroom/greenroom/agents"
)

const (
	// maxBodyBytes does not count the content of file parts.
	maxBodyBytes = 1 << 20
	// keepAlive is well below the minute after which proxies usually drop a quiet stream.
	keepAlive = 15 * time.Second
)

// NewHandler serves each of the host's agents at /a2a/{agent}, with its card below that.
// It keeps nothing between requests.
func NewHandler(host agents.Host) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern, method string, serve func(session, http.ResponseWriter, *http.Request)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
			caller, known := host.Authenticate(agents.Name(r.PathValue("agent")), strings.TrimSpace(token))
			switch {
			case !known || !strings.EqualFold(scheme, "Bearer"): // An unknown agent gets the same 401, so names stay private.
				w.Header().Set("WWW-Authenticate", "Bearer")
				refuse(w, http.StatusUnauthorized, "this needs the bearer token of an exposed agent")
			case r.Method != method:
				w.Header().Set("Allow", method)
				refuse(w, http.StatusMethodNotAllowed, "this takes only "+method)
			default:
				serve(session{host: host, caller: caller}, w, r)
			}
		})
	}
	handle("/a2a/{agent}", http.MethodPost, session.serveCall)
	handle("/a2a/{agent}/{$}", http.MethodPost, session.serveCall)
	handle("/a2a/{agent}/"+cardPath, http.MethodGet, session.serveCard)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "an agent is at /a2a/AGENT, and its card at /a2a/AGENT/"+cardPath)
	})
	return mux
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the caller has gone.
}

func refuse(w http.ResponseWriter, status int, reason string) {
	reply(w, status, map[string]string{"error": reason})
}

func (s session) serveCard(w http.ResponseWriter, r *http.Request) {
	address := url.URL{Scheme: "http", Host: r.Host, Path: "/a2a/" + string(s.caller.Agent)}
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		address.Scheme = "https"
	}
	const scheme = "bearer"
	c := s.host.Card(s.caller.Agent)
	name := cmp.Or(c.Name, string(s.caller.Agent))
	description := cmp.Or(c.Description, name)
	body, err := json.Marshal(a2a.AgentCard{
		Name: name, Description: description, Version: cmp.Or(c.Version, "0"),
		Skills:              []a2a.AgentSkill{{ID: string(s.caller.Agent), Name: name, Description: description, Tags: append([]string{}, c.Keywords...)}},
		SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(address.String(), a2a.TransportProtocolJSONRPC)},
		DefaultInputModes:   []string{"text/plain", "*/*"}, DefaultOutputModes: []string{"text/plain", "*/*"},
		SecuritySchemes:      a2a.NamedSecuritySchemes{scheme: a2a.HTTPAuthSecurityScheme{Scheme: "Bearer"}},
		SecurityRequirements: a2a.SecurityRequirementsOptions{{scheme: {}}},
		Capabilities: a2a.AgentCapabilities{Streaming: true, Extensions: []a2a.AgentExtension{{
			URI: extensionURI, Description: "Keeps to the bounds in a message's metadata, reports its cost, and takes a repeated message once.",
		}}},
	})
	if err != nil {
		refuse(w, http.StatusInternalServerError, "the card could not be written")
		return
	}
	w.Header().Set("Content-Type", "application/json")
	// The card needs a token, so no shared cache may keep it.
	w.Header().Set("Cache-Control", fmt.Sprintf("private, max-age=%.0f", cardTTL.Seconds()))
	w.Header().Set("Vary", "Authorization")
	w.Header().Set("ETag", fmt.Sprintf(`"%.16x"`, sha256.Sum256(body)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}

func (s session) serveCall(w http.ResponseWriter, r *http.Request) {
	const most = maxBodyBytes + maxEncodedFileBytes
	var body []byte
	var err error
	if r.ContentLength <= most {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, most))
	}
	switch _, over := errors.AsType[*http.MaxBytesError](err); {
	case over, r.ContentLength > most, len(body) > maxBodyBytes && len(body)-fileBytes(body) > maxBodyBytes:
		refuse(w, http.StatusRequestEntityTooLarge, "the request body is over the limit of 1 MiB and 25 MiB of files")
	case err != nil:
		refuse(w, http.StatusBadRequest, "the request body could not be read")
	default:
		body, refusal := checkRequest(body, a2a.ProtocolVersion(r.Header.Get(a2a.SvcParamVersion)))
		if refusal != nil {
			reply(w, http.StatusOK, refusal)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		quiet := log.AttachLogger(r.Context(), slog.New(slog.DiscardHandler)) // The SDK logs only that a caller has gone.
		a2asrv.NewJSONRPCHandler(s, a2asrv.WithTransportKeepAlive(keepAlive)).ServeHTTP(w, r.WithContext(quiet))
	}
}

// fileBytes measures the content of a request's file parts, and decodes nothing else.
func fileBytes(body []byte) (total int) {
	var request struct {
		Params struct {
			Message struct{ Parts []struct{ Raw length } }
		}
	}
	if json.Unmarshal(body, &request) == nil {
		for _, part := range request.Params.Message.Parts {
			total += int(part.Raw)
		}
	}
	return total
}

// length is how long a JSON value is.
type length int32

func (n *length) UnmarshalJSON(value []byte) error {
	*n = length(len(value))
	return nil
}
