// Package web shows a status.Report as one page that needs nothing from the network, live or as a file.
package web

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"strings"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed format.js
	formatScript string
	//go:embed charts.js
	chartsScript string
	//go:embed page.js
	pageScript string
)

// Page returns the page of a report in its JSON form. That must come from encoding/json,
// which escapes every character that could end the element round it.
func Page(report []byte) []byte {
	script := formatScript + chartsScript + pageScript
	// The page may run its own script and style, and ask its own server for news. Nothing else.
	policy := fmt.Sprintf("default-src 'none'; script-src '%s'; style-src '%s'; connect-src 'self'; img-src data:; "+
		"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'", digest(script), digest(style))
	return []byte(strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{script}}", script, "{{report}}", string(report)).Replace(markup))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
