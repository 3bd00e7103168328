package jsonscan

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quern-mr/quern/internal/column/field"
	"github.com/quern-mr/quern/internal/testing/effort"
)

// scanChildren is Tree.Children, but scans the text anew.
func scanChildren(text string) (children []field.Member, err error) {
	if text[0] == '{' {
		return New(nil).Members(nil, text)
	}
	elements, err := New(nil).Elements(nil, text)
	for _, v := range elements {
		children = append(children, field.Member{Value: v})
	}
	return children, err
}

func TestATreeAgreesWithScanningEachLevel(t *testing.T) {
	type value struct {
		text string
		node Node
	}
	g, tree, reused := generator{rand.New(rand.NewPCG(7, 8))}, new(Tree), 0
	for range effort.Cases(200) {
		tree.Reset()
		var queue []value // of several records, a level at a time
		for range 20 {
			queue = append(queue, value{text: g.pick(`[`+g.record()+`]`, `{"a":[1],"b":`+g.record()+`,"a":{"\n":[2]}}`)})
		}
		if g.IntN(20) == 0 { // too large to be kept
			queue = append(queue, value{text: `{"a":` + g.record() + `,"b":[[1],` + strings.Repeat("1,", maxKeptTokens) + `"\n"]}`})
		}
		for ; len(queue) > 0; queue = queue[1:] {
			v := queue[0]
			got, nodes, err := tree.Children(nil, nil, v.text, v.node)
			want, wantErr := scanChildren(strings.Clone(v.text))
			if (err == nil) != (wantErr == nil) || !slices.Equal(got, want) || len(nodes) != len(got) {
				t.Fatalf("%s: got %q and %v, want %q and %v", v.text, got, err, want, wantErr)
			}
			if len(tree.tokens) > maxKeptTokens {
				t.Fatalf("%d tokens are kept", len(tree.tokens))
			}
			for i, child := range got {
				if child.Kind == field.Nested {
					queue, reused = append(queue, value{child.Text, nodes[i]}), reused+min(int(nodes[i]), 1)
				}
			}
		}
	}
	if reused == 0 {
		t.Error("every value was scanned anew")
	}
}
