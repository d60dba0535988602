package repo

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/gittest"
	"github.com/greenroom/greenroom/adapters/mask"
	"github.com/greenroom/greenroom/agents"
)

// memoryStore holds one copy.
type memoryStore struct {
	agents.CopyStore
	copy  agents.StoredCopy
	files map[string]agents.StoredFile
	base  bytes.Buffer
}

func (m *memoryStore) Copy(context.Context, agents.EngagementID) (agents.StoredCopy, error) {
	return m.copy, nil
}

func (m *memoryStore) Files(context.Context, agents.EngagementID) ([]agents.StoredFile, error) {
	return slices.Collect(maps.Values(m.files)), nil
}

func (m *memoryStore) Put(_ context.Context, _ agents.EngagementID, c agents.StoredCopy, files []agents.StoredFile, replace bool) error {
	if m.copy = c; replace {
		m.files = map[string]agents.StoredFile{}
	}
	for _, f := range files {
		m.files[f.Name] = f
	}
	return nil
}

func (m *memoryStore) PutBase(_ context.Context, _ string, write func(io.Writer) error) error {
	return write(&m.base)
}

// storedRig is a gateway's Copies on a memoryStore, and a worker's.
type storedRig struct {
	*testing.T
	gateway, worker *Copies
	store           *memoryStore
	call            agents.Invocation
}

func (r storedRig) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func newStoredRig(t *testing.T) storedRig {
	origin := gittest.New(t, map[string]string{"a": "a\n", "b/c": "c\n", "b/kept.log": "tracked\n", "\xff": "not UTF-8\n", ".gitignore": "*.log\n"})
	copiesOf := func(s *Source) *Copies {
		s.Confinement.Gateway.Cache = t.TempDir()
		return New(Options{SourceOf: func(agents.Owner) *Source { return s }, Sources: []*Source{s}, Mask: mask.New()})
	}
	r := storedRig{
		T: t, gateway: copiesOf(&Source{URL: origin.Dir, Dir: t.TempDir()}), worker: copiesOf(&Source{Dir: t.TempDir()}), store: new(memoryStore),
		call: agents.Invocation{Owner: agents.Owner{Chain: "chain", Engagement: "chain"}, Files: []string{"."}},
	}
	r.gateway.StoreIn(r.store)
	_, err := r.gateway.Folder(t.Context(), r.call.Owner)
	r.must(err)
	return r
}

func (r storedRig) newReplica() agents.Replica {
	replica, err := r.worker.NewReplica(r.call.Owner)
	r.must(err)
	r.must(replica.Fill(r.Context(), bytes.NewReader(r.store.base.Bytes())))
	r.apply(replica)
	return replica
}

func (r storedRig) apply(replica agents.Replica) {
	r.must(replica.Apply(r.store.copy, slices.Collect(maps.Values(r.store.files))))
}

// save returns the replica's content.
func (r storedRig) save(replica agents.Replica) string {
	changes, err := replica.Changes(r.Context(), "")
	r.must(err)
	r.must(r.store.Put(r.Context(), "", r.store.copy, changes.Put, false))
	for _, name := range changes.Reverted {
		delete(r.store.files, name)
	}
	changes.Stored()
	return changes.Content
}

func TestTheGatewayAndEveryReplicaSeeTheSameCopy(t *testing.T) {
	t.Parallel()
	r, random := newStoredRig(t), rand.New(rand.NewPCG(1, 2))
	replica, names := r.newReplica(), []string{"a", "a/x", "b", "b/c", "b/c/d", "b/kept.log", "new.log", "\xff", "e"}
	for step := range 120 {
		name := filepath.Join(replica.Dir(), names[random.IntN(len(names))])
		// Some of these fail, as where a folder of the path is a file.
		switch _, _ = os.RemoveAll(name), os.MkdirAll(filepath.Dir(name), 0o700); random.IntN(5) {
		case 0:
		case 1:
			_ = os.Symlink("nowhere", name)
		case 2:
			_ = os.WriteFile(name, []byte("a\n"), 0o600)
		default:
			_ = os.WriteFile(name, fmt.Append(nil, step), os.FileMode(0o600+0o100*random.IntN(2)))
		}
		content := r.save(replica)
		if atGateway, err := r.gateway.Content(t.Context(), r.call.Owner); err != nil || atGateway != content {
			t.Fatalf("step %d: the gateway has other content (%v): %+v", step, err, r.store.files)
		}
		switch step % 20 {
		case 9:
			_, err := r.gateway.Push(t.Context(), r.call, content, "Change")
			r.must(err)
			r.apply(replica)
		case 4, 14, 19:
			r.must(replica.Remove())
			replica = r.newReplica()
		}
		if r.save(replica) != content {
			t.Fatalf("step %d: a push or a takeover changed the copy", step)
		}
	}
}

func TestTheGatewayRefusesStoredFilesThatNoFolderCouldHold(t *testing.T) {
	t.Parallel()
	r := newStoredRig(t)
	for _, f := range []agents.StoredFile{
		{Name: "../x"},
		{Name: "/x"},
		{Name: ""},
		{Name: "b//x"},
		{Name: "b/.GIT/config"},
		{Name: "x\x00y"},
		{Name: "a/below a file", Mode: modeFile},
		{Name: "x", Mode: modeSubmodule},
		{Name: "x", Mode: "1 inline"},
	} {
		r.store.files = map[string]agents.StoredFile{f.Name: f}
		if _, err := r.gateway.Change(t.Context(), r.call); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%q with the mode %q: %v", f.Name, f.Mode, err)
		}
	}
}

func TestOnlyAbandonedReplicasAreRemoved(t *testing.T) {
	t.Parallel()
	r := newStoredRig(t)
	inUse, abandoned := r.newReplica(), r.newReplica()
	r.must(abandoned.(*replica).inUse.Close())
	r.must(r.worker.RemoveAbandonedReplicas())
	if left, _ := filepath.Glob(filepath.Join(filepath.Dir(inUse.Dir()), "*")); !slices.Equal(left, []string{inUse.Dir(), inUse.Dir() + lockSuffix}) {
		t.Errorf("these are left: %q", left)
	}
	r.must(inUse.Remove())
}
