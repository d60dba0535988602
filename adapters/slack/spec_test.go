package slack

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/slack-go/slack"
	"go.yaml.in/yaml/v3"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakeslack"
	"github.com/greenroom/greenroom/adapters/adaptertest/spectest"
)

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func TestSlacksSampleEvents(t *testing.T) {
	// The samples that are not listed are bots, edits and deletions.
	want := map[string]string{
		"AppMention-5":       "C111/ @U111 hey test.png",
		"Message-1":          "C2147483705/ Hello world",
		"Message-2":          "C2147483705/ Hello, world!",
		"Message-3":          "D0PNCRP9N/ private How many cats did we herd yesterday?",
		"Message-4":          "C024BE91L/ Live long and prospect.",
		"Message-5":          "G024BE91L/ One cannot programmatically detect the difference between `message.mpim` and `message.groups`.",
		"Message-6":          "D024BE91L/ private Hello hello can you hear me?",
		"Message-7":          "G024BE91L/ Let's make a pact.",
		"Message-10":         "C111/ Here you are test_text.txt",
		"Message-12":         "C111/ Check this snippet test_text.txt",
		"MessageFileShare-1": "C111/1595552279.000600 This is the text in the message sample.txt",
	}
	paths, err := filepath.Glob(filepath.Join(spectest.Path(t, "slack/examples"), "*.json"))
	must(t, err)
	got := map[string]string{}
	for _, path := range paths {
		withFixture(t, func(t *testing.T, w *fixture) {
			listener := w.listen()
			w.SendEvent(w.bot, string(readFile(t, path)))
			for _, m := range w.delivered(listener) {
				words := []string{string(m.Location.Scene) + "/" + string(m.Location.Thread)}
				if m.Private {
					words = append(words, "private")
				}
				words = append(words, m.Text)
				for _, f := range m.Files {
					words = append(words, f.Name)
				}
				got[strings.TrimSuffix(filepath.Base(path), ".json")] = strings.Join(words, " ")
			}
			synctest.Wait()
			equal(t, w.Unacked(w.bot), 0)
		})
	}
	equal(t, got, want)
}

func TestSlacksSampleChanges(t *testing.T) {
	for name, want := range map[string]string{
		"MessageChanged-1": "edited /C111/1626342092.008500 1626342128.008700 updated message",
		"MessageChanged-2": "deleted /D0697V/ 1728639839.746989 ",
		"MessageChanged-3": "deleted /C111/ 1626774922.004400 ",
		"MessageDeleted-1": "deleted /C111/ 1626387317.008600 ",
	} {
		event := readFile(t, spectest.Path(t, "slack/examples/"+name+".json"))
		withFixture(t, func(t *testing.T, w *fixture) {
			listener := w.listen()
			w.SendEvent(w.bot, string(event))
			equal(t, len(w.delivered(listener)), 0)
			var got []string
			for _, u := range listener.Updates() {
				got = append(got, fmt.Sprintf("%s %s %s %s", u.Kind, u.Location, u.ID, u.Text))
			}
			equal(t, got, []string{want})
		})
	}
}

// Slack's sample lacks three of the fields, which slack-go has.
func TestAttachmentsHaveSlacksFields(t *testing.T) {
	var payload struct {
		Event struct{ Attachments []map[string]any }
	}
	must(t, json.Unmarshal(readFile(t, spectest.Path(t, "slack/shapes/MessagePayload.json")), &payload))
	known := payload.Event.Attachments[0]
	more, err := json.Marshal(slack.Attachment{IsShare: true, Files: []slack.File{{}}})
	must(t, err)
	must(t, json.Unmarshal(more, &known))
	for field := range reflect.TypeFor[card]().Fields() {
		if _, ok := known[field.Tag.Get("json")]; !ok {
			t.Errorf("Slack's attachments have no %s", field.Tag.Get("json"))
		}
	}
}

func TestTablesAndBlocksAreRead(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		listener := w.listen()
		w.Webhook(w.room.Scene, "Deploy failed", `[{"type":"header","text":{"type":"plain_text","text":"Deploy failed"}},
			{"type":"section","text":{"type":"mrkdwn","text":"See <https://ci.example/7|run 7>"},"fields":[{"type":"mrkdwn","text":"*Env:* prod"}]},
			{"type":"not_invented_yet","elements":7},{"type":"context","elements":[{"type":"mrkdwn","text":"by ci"}]}]`)
		table := w.SayWith(chattest.Input{From: w.alice.ID, Location: w.room}, `[{"blocks":[{"type":"table","rows":[
			[{"type":"raw_text","text":"Name"},{"type":"raw_text","text":"Limit"}],
			[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"for "},{"type":"user","user_id":"`+string(w.alice.ID)+`"}]}]},
			 {"type":"raw_text","text":"<5>"}]]}]}]`)
		equal(t, listener.Hear(table).Text, "> | Name | Limit |\n> | for @Alice | <5> |")
		equal(t, listener.Updates()[0].Text, "Deploy failed\n> See run 7 (https://ci.example/7)\n> *Env:* prod\n> by ci")
	})
}

func TestEveryFieldOfSlacksEventsDecodes(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(spectest.Path(t, "slack/shapes"), "*Me*Payload.json"))
	must(t, err)
	equal(t, len(paths) > 0, true)
	for _, path := range paths {
		var payload struct{ Event message }
		if err := json.Unmarshal(readFile(t, path), &payload); err != nil || payload.Event.Type == "" {
			t.Errorf("%s gave %+v, %v", filepath.Base(path), payload, err)
		}
	}
}

// useEverything has the adapter do all that it can, in each kind of scene, and returns the methods called.
func useEverything(t *testing.T, w *fixture) (methods []string) {
	var mu sync.Mutex
	w.OnCall(func(c fakeslack.Call) fakeslack.Failure {
		mu.Lock()
		defer mu.Unlock()
		methods = append(methods, c.Method)
		return fakeslack.Failure{}
	})
	listener := w.listen()
	secret := w.AddPrivateChannel("secret")
	for _, scene := range []adapters.SceneID{w.room.Scene, secret, w.DirectChat(w.alice.ID, w.bot)} {
		top := adapters.Location{Scene: scene}
		markup := "<#" + string(w.room.Scene) + "> <#" + string(secret) + ">"
		m := listener.Hear(w.Say(chattest.Input{From: w.alice.ID, Location: top, Text: markup, Files: []adapters.Upload{notes}}))
		equal(t, m.Author.Name+": "+m.Text, "Alice: #general #secret")
		_, err := m.Files[0].Fetch(t.Context(), 100)
		must(t, err)

		thread := w.StartThread(scene, m.ID)
		ctx, cancel := context.WithCancel(t.Context())
		go w.chat.ShowTyping(ctx, top, m.ID)
		synctest.Wait()
		equal(t, w.Working(top), true)
		cancel()

		part := w.part("hello", chart)
		part.Location, part.Persona.Name = thread, "Builder"
		w.send(part)
		posts := w.Posts()
		equal(t, posts[len(posts)-2].Name+": "+posts[len(posts)-2].Text, "Builder: hello")
		posted, found, err := w.chat.Find(t.Context(), part, adapters.Attempt{})
		must(t, err)
		equal(t, found, true)
		must(t, w.chat.Edit(t.Context(), posted, part))
		must(t, w.chat.Delete(t.Context(), posted, part))
		_, err = w.chat.Missed(t.Context(), adapters.Gap{Location: top})
		must(t, err)
	}
	_, err := w.chat.OpenDirectChat(t.Context(), w.alice.ID)
	must(t, err)
	synctest.Wait()
	equal(t, w.log.String(), "")
	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(methods)
}

func TestEveryMethodCalledExistsInSlacksAPI(t *testing.T) {
	var tiers map[string]string
	must(t, json.Unmarshal(readFile(t, spectest.Path(t, "slack/rate_limit_tiers.json")), &tiers))
	withFixture(t, func(t *testing.T, w *fixture) {
		for _, method := range useEverything(t, w) {
			if tiers[method] == "" && method != "upload" && method != "download" {
				t.Errorf("Slack has no method %s", method)
			}
		}
	})
}

func TestTheManifestInTheDocsIsEnough(t *testing.T) {
	block := regexp.MustCompile("(?s)```yaml\r?\n( *display_information:.*?)```").FindSubmatch(readFile(t, "../../docs/slack.md"))
	if block == nil {
		t.Fatal("docs/slack.md has no manifest")
	}
	var manifest struct {
		Features struct {
			AppHome map[string]bool `yaml:"app_home"`
		}
		OAuth    struct{ Scopes struct{ Bot []string } } `yaml:"oauth_config"`
		Settings struct {
			SocketMode bool `yaml:"socket_mode_enabled"`
			Events     struct {
				Bot []string `yaml:"bot_events"`
			} `yaml:"event_subscriptions"`
		}
	}
	must(t, yaml.Unmarshal(block[1], &manifest))
	equal(t, manifest.Settings.SocketMode, true)
	equal(t, manifest.Features.AppHome, map[string]bool{"messages_tab_enabled": true, "messages_tab_read_only_enabled": false})
	for _, scope := range historyScopes {
		equal(t, slices.Contains(manifest.OAuth.Scopes.Bot, scope), true)
		equal(t, slices.Contains(manifest.Settings.Events.Bot, "message."+strings.TrimSuffix(scope, ":history")), true)
	}
	withFixture(t, func(t *testing.T, w *fixture) {
		w.restartAs(w.AddApp("greenroom", manifest.OAuth.Scopes.Bot...))
		useEverything(t, w)
	})
}
