// Quern runs MapReduce jobs whose map and reduce are shell commands.
//
//	quern run --map ./parse.py --reduce ./total.py -o out 'logs/**/*.gz'
package main

import (
	"os"

	"github.com/quern-mr/quern/internal/cli"
)

func main() {
	os.Exit(cli.Main("MapReduce for any program, on more data than fits in memory.", runFace()))
}
