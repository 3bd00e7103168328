//go:build browser

package test

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/quern-mr/quern/internal/doctest"
)

// A tab is a page in a Chromium of the test's own.
type tab struct {
	*site
	ctx context.Context
}

func (s *site) browse(url string) tab {
	doctest.Need(s.T, "chromium")
	path, err := exec.LookPath("chromium")
	s.must(err)
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	s.Cleanup(cancel)
	// The defaults turn off background networking and sync, and the sandbox only for root.
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(patience))...)
	s.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	s.Cleanup(cancel)
	s.must(chromedp.Do(ctx, chromedp.Navigate(url)))
	return tab{s, ctx}
}

func (b tab) eval(expression string) string {
	b.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("String(%s)", expression)))
	b.must(err)
	return text
}

// awaitText waits until what can be seen of an element has some text.
func (b tab) awaitText(selector, text string) {
	b.Helper()
	b.await(fmt.Sprintf("%q in %s", text, selector), func() bool {
		return strings.Contains(b.eval(fmt.Sprintf("(e => e?.checkVisibility() ? e.innerText : '')(document.querySelector(%q))", selector)), text)
	})
}

// wantPainted checks that a chart has pixels in one of the page's colours.
func (b tab) wantPainted(selector, color string) {
	b.Helper()
	if b.eval(fmt.Sprintf(`(canvas => {
		const pixels = new DataView(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer);
		const wanted = parseInt(getComputedStyle(canvas).getPropertyValue(%q).slice(1) + "ff", 16);
		for (let at = 0; at < pixels.byteLength; at += 4) if (pixels.getUint32(at) === wanted) return true;
	})(document.querySelector(%q))`, color, selector)) != "true" {
		b.Errorf("%s has nothing in the colour %s", selector, color)
	}
}

const markup = `</script><img src=x id=injected>`

func (b tab) wantCrashAndHotKey() {
	b.Helper()
	b.awaitText("#findings", `The key {User: "`+markup+`", Day: 3} has`)
	b.awaitText("#findings", "50% of the records")
	b.awaitText("#partitions table", markup)
	b.awaitText("#failures", "its worker exited with status 3")
	b.awaitText("#failures pre", markup+`\x1b[2J`)
	b.awaitText("#counters", "visits <b>seen</b>\t20,000")
	b.awaitText("#timeline .legend", "failed")
	b.wantPainted("#timeline canvas", "--bad")
	b.wantPainted("#partitions canvas", "--hot")
	if got := b.eval(`document.querySelectorAll("#injected, #counters b").length + " " + document.querySelectorAll("#stages path").length`); got != "0 1" {
		b.Errorf("elements made of the job's text, and edges of the graph: %s", got)
	}
}

func TestBrowserWatchesAJobWithACrashAndASkewedKey(t *testing.T) {
	s := newSite(t, "visits")
	s.writeVisits(markup)
	s.write("crash", markup+"\x1b[2J")
	s.write(holdPrefix+"hot", "")
	r, url := s.startAndAwait(visitsJob+"-j 2 -q --web 127.0.0.1:0", `http://\S+\n`)

	b := s.browse(strings.TrimSpace(url))
	b.wantCrashAndHotKey()
	b.awaitText("#state", "running")
	b.awaitText("#running", "reduce-")
	b.awaitText("#timeline .legend", "backup") // of the task that is held
	s.remove(holdPrefix + "hot")
	r.want(0)
	b.awaitText("#state", "done")

	s.must(chromedp.Do(b.ctx, chromedp.EmulateViewport(360, 700), chromedp.Navigate("file://"+s.path("out/_report.html"))))
	b.wantCrashAndHotKey()
	b.awaitText("#state", "done")
	if got := b.eval(`[document.documentElement.scrollWidth <= innerWidth, performance.getEntriesByType("resource").length]`); got != "true,0" {
		t.Errorf("fits a narrow window, and things fetched: %s", got)
	}
}
