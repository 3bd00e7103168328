// Sort puts lines in order as bytes, as LC_ALL=C sort does.
//
//	sort -o sorted big.txt
package main

import "github.com/quern-mr/quern"

func main() {
	quern.Main(func(j *quern.Job) {
		j.Lines().Sort().Write()
	})
}
