package messagetool

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"
)

func TestTheGeneratedSchemaMatchesTheOneThatProvidersAccept(t *testing.T) {
	want, err := os.ReadFile("testdata/parameters.json")
	if err != nil {
		t.Fatal(err)
	}
	got := Tool{}.Spec().Parameters
	var is, was any
	if json.Unmarshal(got, &is) != nil || json.Unmarshal(want, &was) != nil || !reflect.DeepEqual(is, was) || len(got) > len(want) {
		t.Errorf("got %s", got)
	}
}
