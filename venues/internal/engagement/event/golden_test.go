package event

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

// The golden journals are written, and resumed, by TestGolden of the end-to-end tests.
func TestGoldenJournalsHoldEveryEventAndLoseNoField(t *testing.T) {
	journals, err := filepath.Glob("../../../../cmd/greenroom/e2e/testdata/golden/*/*.json")
	if err != nil {
		t.Fatal(err)
	}
	held := map[string]bool{}
	for _, path := range journals {
		var journal struct {
			Events []struct {
				Type string
				Data json.RawMessage
			}
		}
		if content, err := os.ReadFile(path); err != nil || json.Unmarshal(content, &journal) != nil {
			t.Fatalf("%s is unreadable (%v)", path, err)
		}
		for _, stored := range journal.Events {
			held[stored.Type] = true
			e, err := Decode(stored.Type, 1, stored.Data)
			if err != nil {
				t.Fatal(err)
			}
			var was, is any
			again, _ := Encode(e)
			if json.Unmarshal(stored.Data, &was) != nil || json.Unmarshal(again, &is) != nil || !reflect.DeepEqual(was, is) {
				t.Errorf("%s was stored as %s, and is read as %s", stored.Type, stored.Data, again)
			}
		}
	}
	for name := range formats {
		if !held[name] {
			t.Errorf("no golden journal holds %s: bring it about in writeGolden, and run TestGolden with -golden.write", name)
		}
	}
}
