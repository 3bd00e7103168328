package web

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/quern-mr/quern/internal/status"
)

func serve(t *testing.T, report func() *status.Report) *Server {
	s, err := Serve("127.0.0.1:0", "unused", report)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// ask returns once the headers have come. The function waits for the body.
func ask(t *testing.T, method, url string) (code int, body func() string) {
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, func() string {
		text, err := io.ReadAll(response.Body)
		if err != nil || response.Body.Close() != nil {
			t.Fatal(err)
		}
		return string(text)
	}
}

func TestServerOnlyShowsAndOnlyWithItsToken(t *testing.T) {
	s := serve(t, func() *status.Report { return &status.Report{Program: "payroll</script><!--{{script}}"} })
	root, token, _ := strings.Cut(s.URL, "?")
	for request, want := range map[string]int{
		"GET ?" + token: 200, "GET report.json?" + token: 200, "POST ?" + token: 405, "GET other?" + token: 404,
		"GET ": 403, "GET report.json": 403, "GET events?token=": 403, "GET ?" + token[:len(token)-1]: 403,
	} {
		method, path, _ := strings.Cut(request, " ")
		code, body := ask(t, method, root+path)
		if shown := strings.Contains(body(), `payroll\u003c/script\u003e\u003c!--{{script}}`); code != want || shown != (want == 200) {
			t.Errorf("%s: status %d, want %d; report shown: %t", request, code, want, shown)
		}
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestOpenPageHearsHowTheJobEnded(t *testing.T) {
	var over atomic.Bool
	s := serve(t, func() *status.Report {
		if over.Load() {
			return &status.Report{State: status.Done}
		}
		return &status.Report{State: status.Running}
	})
	_, body := ask(t, "GET", strings.Replace(s.URL, "?", "events?", 1))
	over.Store(true)
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if events := body(); !strings.Contains(events, `"state":"running"`) || !strings.Contains(events, `"state":"done"`) {
		t.Errorf("got %s", events)
	}
}
