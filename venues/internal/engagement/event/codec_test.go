package event

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// declared returns the structs of this package that are events, as its source has them.
func declared(t *testing.T) (names []string) {
	sources, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range sources {
		file, err := parser.ParseFile(token.NewFileSet(), source, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && f.Recv != nil && f.Name.Name == "name" {
				names = append(names, fmt.Sprint(f.Recv.List[0].Type))
			}
		}
	}
	slices.Sort(names)
	return names
}

// fill gives every field below v a value that is not its zero.
func fill(v reflect.Value) {
	if v.Type() == reflect.TypeFor[time.Time]() {
		v.Set(reflect.ValueOf(time.Unix(1_800_000_000, 1).UTC()))
		return
	}
	if v.Type() == reflect.TypeFor[History]() {
		var line HistoryLine
		fill(reflect.ValueOf(&line).Elem())
		v.Set(reflect.ValueOf(HistoryOf(line, line)))
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.String:
		v.SetString("nul \x00 <é> \u2028")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Float64:
		v.SetFloat(0.1)
	default:
		v.SetInt(math.MaxInt)
	}
}

func TestEveryEventIsRegisteredAndRoundTrips(t *testing.T) {
	var registered []string
	for name := range formats {
		zero, err := Decode(name, Version, []byte("{}"))
		if err != nil {
			t.Fatal(err)
		}
		full := reflect.New(reflect.TypeOf(zero)).Elem()
		fill(full)
		registered = append(registered, full.Type().Name())
		for _, e := range []Event{zero, full.Interface().(Event)} {
			if got := AsStored(e); !reflect.DeepEqual(got, e) {
				t.Errorf("%s: %+v would be kept as %+v", name, e, got)
			}
			data, _ := Encode(e)
			if got, err := Decode(name, VersionOf(e), data); err != nil || !reflect.DeepEqual(got, e) {
				t.Errorf("%s: stored %+v, read %+v, %v", name, e, got, err)
			}
		}
	}
	slices.Sort(registered)
	if want := declared(t); !slices.Equal(registered, want) {
		t.Errorf("registered %v, declared %v", registered, want)
	}
}

func TestInvalidUTF8IsReplacedOnce(t *testing.T) {
	want := MailSent{Text: "a\ufffdb"}
	if got := AsStored(AsStored(MailSent{Text: "a\xffb"})); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for _, line := range []HistoryLine{{Agent: "\xff"}, {Person: "\xff"}, {Text: "\xff"}} {
		if got := AsStored(Opened{History: HistoryOf(line)}).(Opened).History[0]; string(got.Agent)+got.Person+got.Text != "\ufffd" {
			t.Errorf("a history keeps %+v", got)
		}
	}
}

func TestDecodeRefusesWhatItCannotRead(t *testing.T) {
	for _, tt := range []struct {
		typ     string
		version int
		data    string
	}{
		{"teleported", Version, `{}`},
		{"settled", VersionOf(Settled{}) + 1, `{}`},
		{"settled", 0, `{}`},
		{"settled", Version, `{"mail":`},
		{"settled", Version, `{"mail":"m1"}`},
	} {
		if e, err := Decode(tt.typ, tt.version, []byte(tt.data)); err == nil || !strings.Contains(err.Error(), tt.typ) {
			t.Errorf("Decode(%+v) = %v, %v; want an error that names the event", tt, e, err)
		}
	}
}
