package fakeslack

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

type file struct {
	adapters.Upload
	id        string
	size      int
	by        *app // Nil for a person's.
	completed bool
	shown     *message
}

type wireFile struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	MediaType string `json:"mimetype"`
	Size      int    `json:"size"`
	URL       string `json:"url_private"`
	// Shares is by "public" or "private", and then by channel.
	Shares map[string]map[adapters.SceneID][]share `json:"shares,omitempty"`
}

type share struct {
	TS string `json:"ts"`
}

// HoldShares keeps the files that are shared from now on out of sight until release is called,
// as Slack does while it scans them.
func (s *Server) HoldShares() (release func()) {
	defer s.write()()
	s.holdShares = true
	return func() {
		defer s.write()()
		for _, m := range s.heldShares {
			s.store(m, time.Time{})
		}
		s.holdShares, s.heldShares = false, nil
	}
}

// ExpireUploads discards the uploads that were never completed.
func (s *Server) ExpireUploads() {
	defer s.write()()
	maps.DeleteFunc(s.files, func(_ string, f *file) bool { return !f.completed })
}

func (s *Server) describe(f *file) wireFile {
	return wireFile{ID: f.id, Name: f.Name, MediaType: f.MediaType, Size: f.size, URL: "http://" + s.host + "/files-pri/" + f.id}
}

func (s *Server) getUploadURL(r request) reply {
	size, _ := strconv.Atoi(r.Get("length"))
	if size <= 0 || r.Get("filename") == "" {
		return reply{Error: "invalid_arguments"}
	}
	f := &file{id: s.newID("F"), size: size, by: r.app}
	f.Name = r.Get("filename")
	f.MediaType, _, _ = strings.Cut(mime.TypeByExtension(path.Ext(f.Name)), ";")
	s.files[f.id] = f
	return reply{FileID: f.id, UploadURL: "http://" + s.host + "/upload/" + f.id}
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	f := s.files[r.PathValue("file")]
	open := f != nil && !f.completed
	s.mu.Unlock()
	data, err := uploadedBytes(r)
	if !open || err != nil || len(data) != f.size {
		http.Error(w, "no such upload, or not of the length that was given", http.StatusBadRequest)
		return
	}
	failure := s.injectedFailure(Call{Bot: f.by.ID, Method: "upload"}, nil)
	if failure.refuses(w) {
		return
	}
	unlock := s.write()
	f.Data = data
	unlock()
	if failure.LoseAnswer {
		failure.lose(w)
		return
	}
	fmt.Fprintf(w, "OK - %d", len(data))
}

// uploadedBytes takes a multipart form, or a bare body.
func uploadedBytes(r *http.Request) ([]byte, error) {
	form, err := r.MultipartReader()
	if err != nil {
		return io.ReadAll(r.Body)
	}
	part, err := form.NextPart()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(part)
}

// draftShare makes a message with no bot_id: only its user shows that a bot shared the files.
func (s *Server) draftShare(r request) (*message, reply) {
	var listed []wireFile
	if json.Unmarshal([]byte(r.Get("files")), &listed) != nil || len(listed) == 0 {
		return nil, reply{Error: "invalid_arguments"}
	}
	m, refusal := s.newPost(r, r.Get("channel_id"), "posting_to_channel_denied")
	if m == nil {
		return nil, refusal
	}
	for _, entry := range listed {
		f := s.files[entry.ID]
		if f == nil || f.by != r.app || f.Data == nil || f.completed {
			return nil, reply{Error: "file_not_found"}
		}
		m.files = append(m.files, f)
	}
	m.Text = r.Get("initial_comment")
	return m, reply{}
}

func (s *Server) completeUpload(r request) reply {
	m, answer := s.draftShare(r)
	if m == nil {
		return answer
	}
	for _, f := range m.files {
		f.completed = true
		answer.Files = append(answer.Files, s.describe(f))
	}
	if s.holdShares {
		s.heldShares = append(s.heldShares, m)
	} else {
		s.store(m, time.Time{})
	}
	return answer
}

func (s *Server) filesInfo(r request) reply {
	f := s.files[r.Get("file")]
	if f == nil || !f.completed {
		return reply{Error: "file_not_found"}
	}
	info := s.describe(f)
	if m := f.shown; m != nil {
		access := "private"
		if m.in.kind == public {
			access = "public"
		}
		info.Shares = map[string]map[adapters.SceneID][]share{access: {m.in.id: {{m.TS}}}}
	}
	return reply{File: &info}
}

func (s *Server) serveDownload(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	a, f := s.owner(bearer(r)), s.files[r.PathValue("file")]
	allowed := a != nil && !a.revoked && a.has("files:read") && f != nil && f.shown != nil && f.shown.in.admits(a)
	s.mu.Unlock()
	if !allowed {
		http.Redirect(w, r, "/?redir="+url.QueryEscape(r.URL.Path), http.StatusFound)
		return
	}
	if !s.injectedFailure(Call{Bot: a.ID, Method: "download"}, nil).refuses(w) {
		w.Header().Set("Content-Type", f.MediaType)
		_, _ = w.Write(f.Data)
	}
}

func serveSignIn(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, "<!DOCTYPE html><title>Sign in | Slack</title>")
}
