package fakediscord_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"go.uber.org/goleak"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakediscord"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, s *fakediscord.Server, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	must(t, s.Await(ctx, done))
}

// post returns the error code that a new message is answered with, or zero.
func post(ctx context.Context, s *fakediscord.Server, bot chattest.Bot, scene adapters.SceneID, body string) (int, error) {
	address := fmt.Sprintf("%schannels/%s/messages", s.APIURL(), scene)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	req.Header = http.Header{"Authorization": {"Bot " + bot.Token}, "User-Agent": {"DiscordBot (test, 1)"}, "Content-Type": {"application/json"}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	var answer struct{ Code int }
	err = json.NewDecoder(resp.Body).Decode(&answer)
	return answer.Code, err
}

func TestItRefusesWhatDiscordRefuses(t *testing.T) {
	s := fakediscord.New(t)
	bot, scene := s.AddBot("bot"), s.AddChannel("general")
	for body, want := range map[string]int{
		`{"content":"` + strings.Repeat("é", 2000) + `"}`:           0,
		`{"content":"` + strings.Repeat("é", 2001) + `"}`:           50035,
		`{"content":"a","nonce":"` + strings.Repeat("n", 26) + `"}`: 50035,
		`{"content":" "}`: 50006,
	} {
		if code, err := post(t.Context(), s, bot, scene, body); code != want || err != nil {
			t.Errorf("%.30s: got code %d and %v, want code %d", body, code, err, want)
		}
	}
}

func TestACarelessPostPingsAllWhomItNames(t *testing.T) {
	s := fakediscord.New(t)
	_, err := post(t.Context(), s, s.AddBot("bot"), s.AddChannel("general"), `{"content":"<@1> <@&2> @here"}`)
	must(t, err)
	if got, want := s.Posts()[0].Pings, []string{"1", "2", "everyone"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyAWholeRequestOutlivesItsClient(t *testing.T) {
	s := fakediscord.New(t)
	bot, scene := s.AddBot("bot"), s.AddChannel("general")
	answered := make(chan int, 2)
	s.Observe(func(e fakediscord.Exchange) { answered <- e.Status })

	root, err := url.Parse(s.APIURL())
	must(t, err)
	conn, err := net.Dial("tcp", root.Host)
	must(t, err)
	fmt.Fprintf(conn, "POST %schannels/%s/messages HTTP/1.1\r\nHost: fake\r\nAuthorization: Bot %s\r\nUser-Agent: DiscordBot (test, 1)\r\n"+
		"Content-Type: application/json\r\nContent-Length: 99\r\n\r\n{\"content\":\"cut short\"}", root.Path, scene, bot.Token)
	must(t, conn.Close())
	<-answered

	ctx, vanish := context.WithCancel(t.Context())
	defer vanish()
	s.OnPost(func(chattest.Post) chattest.Failure {
		vanish()
		return chattest.Failure{Delay: 20 * time.Millisecond}
	})
	_, _ = post(ctx, s, bot, scene, `{"content":"whole"}`)
	<-answered
	if posts := s.Posts(); len(posts) != 1 || posts[0].Text != "whole" {
		t.Errorf("got %+v, want only the whole post", posts)
	}
}

func TestASocketThatNeverReadsAndThenVanishesHoldsUpNothing(t *testing.T) {
	s := fakediscord.New(t)
	bot := s.AddBot("bot")
	address := strings.Replace(s.APIURL(), "/api/v9/", "/gateway/?v=9&encoding=json", 1)
	conn, _, err := websocket.Dial(t.Context(), address, nil) //nolint:bodyclose // Dial closes it.
	must(t, err)
	must(t, conn.Write(t.Context(), websocket.MessageText, fmt.Appendf(nil, `{"op":2,"d":{"token":%q,"intents":33280}}`, bot.Token)))
	await(t, s, func() bool { return s.Connected(bot) })

	flood := chattest.Input{From: s.AddPerson("Alice").ID, Location: adapters.Location{Scene: s.AddChannel("general")}, Text: strings.Repeat("a", 4000)}
	for range 2000 {
		s.Say(flood)
	}
	must(t, conn.CloseNow())
	await(t, s, func() bool { return !s.Connected(bot) })
}
