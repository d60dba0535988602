package console

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
	"github.com/greenroom/greenroom/venues/internal/timeline/timelinetest"
	"github.com/greenroom/greenroom/venues/internal/web/api"
)

func TestAVenueIsShownByItsLabel(t *testing.T) {
	t.Parallel()
	const label, shown = "R&D <lab>", "R&amp;D &lt;lab&gt;"
	timelinetest.Each(t, func(t *testing.T, example string, p *scenario.Play) {
		if example != "scripted" {
			return
		}
		s := newSite(t)
		s.Engine.Settings().Venue(exampleRoom).Label = label
		s.keep(p.State)
		s.post(said("1", "t", "In a thread"))
		wantText(t, s.get("/"), "<title>#"+shown, "#</span>"+shown+"</h1>", "<span>"+shown+"</span>", "Message #"+shown, `href="/?venue=product-room"`)
		wantText(t, s.get("/?thread=t"), shown+"</span></a>")
		wantText(t, s.get("/workrooms"), `<option value="product-room">`+shown, "</code> · "+shown)
		wantText(t, s.get("/workrooms/"+p.ID.Short()), "#"+shown)

		mux, response := http.NewServeMux(), httptest.NewRecorder()
		(&api.API{Engine: s.Engine}).Register(mux)
		mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/api/venues", nil))
		if body := response.Body.String(); !strings.Contains(body, `"id":"product-room","label":"R`) {
			t.Errorf("the venues are %s", body)
		}
	})
}
