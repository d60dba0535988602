package mcp_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/npmtest"
	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/adapters/mcp"
)

func TestReferenceServerEverything(t *testing.T) {
	b := start(t, mcp.Options{Argv: []string{npmtest.Bin(t, "mcp-server-everything"), "stdio"}})
	b.says("s_echo", `{"message":"héllo"}`, "héllo")
	b.says("s_get-sum", `{"a":2,"b":3}`, "5")
	b.fails("s_get-sum", `{"a":"two"}`, "Invalid")
	b.says("s_get-structured-content", `{"location":"Chicago"}`, "temperature")
	b.says("s_get-resource-links", `{"count":2}`, "<demo://")
	if got := b.says("s_get-tiny-image", `{}`, "").Attachments; len(got) != 1 || got[0].Name != "image-1.png" || !bytes.HasPrefix(got[0].Data, []byte("\x89PNG")) {
		t.Errorf("got %+v", got)
	}
	if got := b.says("s_get-resource-reference", `{"resourceType":"Text"}`, "plaintext resource").Attachments; len(got) != 0 {
		t.Errorf("got %+v", got)
	}
	if got := b.says("s_get-resource-reference", `{"resourceType":"Blob"}`, "").Attachments; len(got) != 1 || !bytes.Contains(got[0].Data, []byte("blob")) {
		t.Errorf("got %+v", got)
	}
}

func TestReferenceServerFilesystem(t *testing.T) {
	dir := t.TempDir()
	b := start(t, mcp.Options{Argv: []string{npmtest.Bin(t, "mcp-server-filesystem"), dir}, Confinement: confine.Policy{Write: []string{dir}}})
	if b.tool("s_read_text_file").Spec().SideEffect || !b.tool("s_write_file").Spec().SideEffect {
		t.Error("reading and writing are not told apart")
	}
	file := filepath.Join(dir, "a.png")
	b.says("s_write_file", fmt.Sprintf(`{"path":%q,"content":"hello"}`, file), "wrote")
	if got, err := os.ReadFile(file); string(got) != "hello" {
		t.Errorf("the file holds %q (%v)", got, err)
	}
	if got := b.says("s_read_media_file", fmt.Sprintf(`{"path":%q}`, file), "").Attachments; len(got) != 1 || string(got[0].Data) != "hello" {
		t.Errorf("got %+v", got)
	}
	b.fails("s_read_text_file", fmt.Sprintf(`{"path":%q}`, filepath.Join(dir, "missing")), "ENOENT")
}
