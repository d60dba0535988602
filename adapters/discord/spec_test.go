package discord_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakediscord"
	"github.com/greenroom/greenroom/adapters/adaptertest/spectest"
)

type specBody struct {
	Content map[string]struct{ Schema json.RawMessage }
}

type specParameter struct{ Name string }

type specOperation struct {
	Parameters  []specParameter
	RequestBody specBody
	Responses   map[string]specBody
}

func TestTrafficMatchesTheOpenAPIFile(t *testing.T) {
	file, err := os.ReadFile(spectest.Path(t, "discord/openapi.json"))
	r := newFixture(t)
	r.must(err)
	var spec struct {
		Paths      map[string]map[string]json.RawMessage
		Components struct {
			Schemas   map[string]*jsonschema.Schema
			Responses map[string]specBody
		}
	}
	r.must(json.Unmarshal(bytes.ReplaceAll(file, []byte("#/components/schemas/"), []byte("#/$defs/")), &spec))
	// The file leaves out the forward, which Discord's documentation gives as reference type 1.
	references := spec.Components.Schemas["MessageReferenceType"]
	references.OneOf = append(references.OneOf, &jsonschema.Schema{Enum: []any{1}})

	// Each body becomes a property of one document, since resolving the schemas is what takes time.
	schema := &jsonschema.Schema{Defs: spec.Components.Schemas, Properties: map[string]*jsonschema.Schema{}}
	bodies := map[string]any{}
	expect := func(name string, described specBody, body []byte) {
		own, value := new(jsonschema.Schema), any(nil)
		if json.Unmarshal(described.Content["application/json"].Schema, own) != nil {
			t.Fatalf("the file has no body for %s", name)
		}
		own.UnevaluatedProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
		r.must(json.Unmarshal(body, &value))
		schema.Properties[name], bodies[name] = own, value
	}
	routes := map[string]bool{}
	for i, e := range r.useEveryRoute() {
		name := fmt.Sprintf("%s %s (%d)", e.Method, e.Route, i)
		routes[e.Method+e.Route] = true
		var op specOperation
		if json.Unmarshal(spec.Paths[e.Route][strings.ToLower(e.Method)], &op) != nil {
			t.Fatalf("the file has no %s", name)
		}
		for key := range e.Query {
			equal(r, name+" takes "+key, slices.Contains(op.Parameters, specParameter{key}), true)
		}
		response, described := op.Responses[fmt.Sprint(e.Status)]
		if e.Status == http.StatusNotFound { // A thread is looked for before it is started.
			_, described = op.Responses["4XX"]
			response = spec.Components.Responses["ClientErrorResponse"]
		}
		equal(r, fmt.Sprint(name, " may answer ", e.Status), described, true)
		if len(e.Request) > 0 {
			expect("request of "+name, op.RequestBody, e.Request)
		}
		if len(e.Response) > 0 {
			expect("response to "+name, response, e.Response)
		}
	}
	if len(routes) != 23 {
		t.Errorf("not every route was used: %q", slices.Sorted(maps.Keys(routes)))
	}
	resolved, err := schema.Resolve(nil)
	r.must(err)
	r.must(resolved.Validate(bodies))
}

// useEveryRoute has the adapter make each of its requests, and returns them.
func (r *fixture) useEveryRoute() []fakediscord.Exchange {
	var mu sync.Mutex
	var seen []fakediscord.Exchange
	ctx, typed := context.WithCancel(r.ctx)
	defer typed()
	r.Observe(func(e fakediscord.Exchange) {
		mu.Lock()
		defer mu.Unlock()
		if seen = append(seen, e); strings.HasSuffix(e.Route, "/typing") {
			typed()
		}
	})
	files := []adapters.Upload{{Name: "notes.txt", MediaType: "text/plain", Data: []byte("notes")}}
	r.AddRole("admins", r.alice.ID)
	r.SetNickname(r.alice.ID, "Ali")
	message := r.message(fmt.Sprintf("%s %s <#%s>", r.Mention(r.bot.ID), r.MentionRole(r.ManagedRole(r.bot)), r.room.Scene))
	message.Files, message.ReplyTo = files, r.say("first")
	for _, as := range []adapters.Persona{noPersona, persona} {
		part := r.newThreadPart("hello", as)
		part.Ping, part.Uploads = r.alice.ID, files
		p := r.post(part)
		r.missed(p.Location, "0")
		r.must(r.chat.(adapters.Renamer).RenameThread(r.ctx, p.Location, part.ThreadTitle, "Renamed"))
		r.must(r.chat.Edit(r.ctx, adapters.Receipt{ID: p.ID, Location: p.Location}, part))
		r.must(r.chat.Delete(r.ctx, adapters.Receipt{ID: p.ID, Location: p.Location}, part))
	}
	m := r.listen().Hear(r.Say(message))
	r.Forward(r.message(""), r.room.Scene, m.ID)
	r.Alert(r.room, chattest.Alert{Bot: "Monitor", Title: "Down", Text: "No answer", Field: "Host", Value: "db1"})
	r.Edit(r.room.Scene, message.ReplyTo, "edited")
	r.missed(r.room, "0")
	_, _, err := r.chat.FetchBefore(r.ctx, r.room, m.ID, 10)
	r.must(err)
	r.ExpireLinks()
	_, err = m.Files[0].Fetch(r.ctx, 100)
	r.must(err)

	direct := adapters.Location{Scene: r.DirectChat(r.alice.ID, r.bot)}
	r.Say(chattest.Input{From: r.alice.ID, Location: direct, Text: "hello", At: time.Now().Add(-time.Hour)})
	r.missed(direct, "0")
	_, err = r.chat.OpenDirectChat(r.ctx, r.alice.ID)
	r.must(err)
	r.Deny(r.bot, r.room.Scene, fakediscord.EmbedLinks)
	r.chat.(adapters.Diagnoser).Diagnose(r.ctx, adapters.Requirements{Scenes: []adapters.SceneRequirement{{Location: r.room}}})
	r.chat.ShowTyping(ctx, r.room, m.ID)

	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(seen)
}
