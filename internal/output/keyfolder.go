package output

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/quern-mr/quern/internal/plan"
)

// FolderName makes a key one harmless name. What a path, a terminal or a later job's input
// would take for something else is percent-encoded; the empty key is "%"; and a key too long
// for a name is cut, and ends in "%%" and its hash.
func FolderName(key string) string {
	const maxName = 200
	var name strings.Builder
	for i := 0; i < len(key); {
		if name.Len() > maxName {
			return fmt.Sprintf("%s%%%%%016x", name.String(), plan.DigestOf(key))
		}
		r, size := utf8.DecodeRuneInString(key[i:])
		if r == '/' || r == '%' || r == utf8.RuneError || unicode.IsControl(r) || i == 0 && strings.ContainsRune("._", r) {
			for _, b := range []byte(key[i : i+size]) {
				fmt.Fprintf(&name, "%%%02X", b)
			}
		} else {
			name.WriteRune(r)
		}
		i += size
	}
	if key == "" {
		return "%"
	}
	return name.String()
}
