package fakediscord

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"mime"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

const maxRequestBytes = 25 << 20

// call is a REST request that arrived whole.
type call struct {
	*http.Request
	// bot is nil for a webhook's request.
	bot     *account
	payload []byte
	files   []adapters.Upload
}

func (c *call) id(name string) id { return parse(c.PathValue(name)) }

// response is an HTTP response. The zero response drops the connection instead.
type response struct {
	status int
	body   any
}

func ok(body any) response { return response{http.StatusOK, body} }

func refuse(status, code int, message string) response {
	return response{status, object{"code": code, "message": message}}
}

var (
	unauthorized       = refuse(http.StatusUnauthorized, 0, "401: Unauthorized")
	unknownChannel     = refuse(http.StatusNotFound, 10003, "Unknown Channel")
	unknownGuild       = refuse(http.StatusNotFound, 10004, "Unknown Guild")
	unknownMessage     = refuse(http.StatusNotFound, 10008, "Unknown Message")
	tooLarge           = refuse(http.StatusRequestEntityTooLarge, 40005, "Request entity too large")
	missingAccess      = refuse(http.StatusForbidden, 50001, "Missing Access")
	notInDirectChat    = refuse(http.StatusForbidden, 50003, "Cannot execute action on a DM channel")
	emptyMessage       = refuse(http.StatusBadRequest, 50006, "Cannot send an empty message")
	notATextChannel    = refuse(http.StatusBadRequest, 50008, "Cannot send messages in a non-text channel")
	missingPermissions = refuse(http.StatusForbidden, 50013, "Missing Permissions")
	wrongChannelType   = refuse(http.StatusBadRequest, 50024, "Cannot execute action on this channel type")
	invalidBody        = refuse(http.StatusBadRequest, 50035, "Invalid Form Body")
)

func rateLimited(wait time.Duration) response {
	return response{http.StatusTooManyRequests, object{
		"code": 0, "message": "You are being rate limited.", "retry_after": wait.Seconds(), "global": false,
	}}
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for route, handle := range map[string]func(*call) response{
		"GET /gateway/bot":                                          s.getGateway,
		"GET /applications/@me":                                     s.getApplication,
		"GET /users/@me":                                            s.getSelf,
		"POST /users/@me/channels":                                  s.openDirectChat,
		"GET /guilds/{guild_id}/roles":                              s.inGuild(s.getRoles),
		"GET /guilds/{guild_id}/channels":                           s.inGuild(s.getChannels),
		"GET /guilds/{guild_id}/threads/active":                     s.inGuild(s.getActiveThreads),
		"GET /guilds/{guild_id}/members/{user_id}":                  s.inGuild(s.getMember),
		"GET /channels/{channel_id}":                                s.inChannel(s.getChannel),
		"GET /channels/{channel_id}/messages":                       s.inChannel(s.getHistory),
		"GET /channels/{channel_id}/messages/{message_id}":          s.inChannel(s.getMessage),
		"GET /channels/{channel_id}/threads/archived/public":        s.inChannel(s.getArchivedThreads),
		"GET /channels/{channel_id}/webhooks":                       s.inChannel(managingWebhooks(s.getWebhooks)),
		"POST /channels/{channel_id}/webhooks":                      s.inChannel(managingWebhooks(s.createWebhook)),
		"POST /channels/{channel_id}/typing":                        s.inChannel(s.showTyping),
		"POST /channels/{channel_id}/messages/{message_id}/threads": s.inChannel(s.createThread),
		"POST /channels/{channel_id}/messages":                      s.inChannel(s.createMessage),
		"POST /webhooks/{webhook_id}/{webhook_token}":               s.orReply(s.inWebhook(s.executeWebhook)),

		"GET /applications/{application_id}/commands":                      s.getCommands,
		"POST /applications/{application_id}/commands":                     s.putCommand,
		"POST /interactions/{interaction_id}/{interaction_token}/callback": s.acknowledge,

		"PATCH /channels/{channel_id}":                                        s.inChannel(s.renameThread),
		"PATCH /channels/{channel_id}/messages/{message_id}":                  s.inChannel(asBot(s.editMessage)),
		"DELETE /channels/{channel_id}/messages/{message_id}":                 s.inChannel(asBot(s.deleteMessage)),
		"PATCH /webhooks/{webhook_id}/{webhook_token}/messages/{message_id}":  s.orReply(s.asWebhook(s.editMessage)),
		"DELETE /webhooks/{webhook_id}/{webhook_token}/messages/{message_id}": s.asWebhook(s.deleteMessage),
	} {
		method, path, _ := strings.Cut(route, " ")
		mux.HandleFunc(method+" "+apiRoot+path, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, path, handle) })
	}
	mux.HandleFunc("GET /gateway/{$}", s.serveGateway)
	mux.HandleFunc("GET /resume/{$}", s.serveGateway)
	return mux
}

// serve calls handle with the lock held.
func (s *Server) serve(w http.ResponseWriter, r *http.Request, route string, handle func(*call) response) {
	s.mu.Lock()
	intercept, observe := s.intercept, s.observe
	s.mu.Unlock()
	if intercept != nil && intercept(w, r) {
		return
	}

	c := &call{Request: r}
	var answer response
	r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
	err := c.read()
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		answer = tooLarge
	} else if err != nil {
		answer = invalidBody
	} else if answer = s.admit(c, w.Header(), handle); answer.status == 0 {
		panic(http.ErrAbortHandler)
	}

	var body []byte
	if answer.body != nil {
		body = encode(answer.body)
		w.Header().Set("Content-Type", "application/json")
	}
	if observe != nil {
		observe(Exchange{Method: r.Method, Route: route, Query: r.URL.Query(), Status: answer.status, Request: c.payload, Response: body})
	}
	w.WriteHeader(answer.status)
	_, _ = w.Write(body) // The client may be gone.
}

func (s *Server) admit(c *call, header http.Header, handle func(*call) response) response {
	defer s.change()()
	header.Set("Date", s.now().UTC().Format(http.TimeFormat))
	if !strings.HasPrefix(c.UserAgent(), "DiscordBot (") {
		return refuse(http.StatusForbidden, 40333, "internal network error")
	}
	credential := c.Header.Get("Authorization")
	if c.PathValue("webhook_token")+c.PathValue("interaction_token") == "" {
		token, isBot := strings.CutPrefix(credential, "Bot ")
		if c.bot = s.tokens[token]; !isBot || c.bot == nil {
			return unauthorized
		}
	}
	if wait := s.throttle.take(credential, c, header); wait > 0 {
		return rateLimited(wait)
	}
	return handle(c)
}

func (c *call) read() (err error) {
	kind, params, _ := mime.ParseMediaType(c.Header.Get("Content-Type"))
	if kind != "multipart/form-data" {
		if c.payload, err = io.ReadAll(c.Body); err == nil && (kind == "application/json") != (len(c.payload) > 0) {
			return errors.New("a body needs a type, and a type a body")
		}
		return err
	}
	// Reading it all first tells a request that was cut short from one that ended.
	body, err := io.ReadAll(c.Body)
	if err != nil {
		return err
	}
	parts := multipart.NewReader(bytes.NewReader(body), params["boundary"])
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		data, err := io.ReadAll(part)
		switch {
		case err != nil:
			return err
		case part.FormName() == "payload_json":
			c.payload = data
		case part.FormName() == fmt.Sprintf("files[%d]", len(c.files)) && part.FileName() != "":
			c.files = append(c.files, adapters.Upload{Name: part.FileName(), MediaType: part.Header.Get("Content-Type"), Data: data})
		default:
			return fmt.Errorf("unknown part %q", part.FormName())
		}
	}
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

type throttle struct {
	limit   int
	window  time.Duration
	buckets map[string]bucket
}

type bucket struct {
	left  int
	reset time.Time
}

// take counts a request, and returns how long it is too early, if it is.
// Each route is a bucket, which is counted apart for each channel, server and webhook.
func (t throttle) take(credential string, c *call, header http.Header) time.Duration {
	if t.limit == 0 {
		return 0
	}
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(c.Pattern)))[:32]
	key := credential + name + c.PathValue("channel_id") + c.PathValue("guild_id") + c.PathValue("webhook_id")
	header.Set("X-RateLimit-Bucket", name)
	now, b := time.Now(), t.buckets[key]
	if !now.Before(b.reset) {
		b = bucket{left: t.limit, reset: now.Add(t.window)}
	}
	b.left--
	t.buckets[key] = b
	wait := b.reset.Sub(now).Truncate(time.Millisecond) + time.Millisecond
	header.Set("X-RateLimit-Limit", strconv.Itoa(t.limit))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(max(b.left, 0)))
	header.Set("X-RateLimit-Reset-After", fmt.Sprintf("%.3f", wait.Seconds()))
	if b.left >= 0 {
		return 0
	}
	header.Set("X-RateLimit-Scope", "user")
	header.Set("Retry-After", fmt.Sprint(math.Ceil(wait.Seconds())))
	return wait
}
