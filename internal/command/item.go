package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/quern-mr/quern/internal/plan"
)

const (
	itemMark = "{}"
	// itemStandIn is as long as the mark, parses wherever a word does, and is no part of a variable's name.
	itemStandIn  = "¤"
	itemVariable = "QUERN_ITEM"
)

// takeItem turns each {} into a reference to a variable, so that an item is never shell text.
// Inside single quotes, where it is more likely awk's or Python's, only '{}' alone counts.
func (s *Script) takeItem() error {
	if s.tree == nil {
		return cmp.Or(s.checkSyntax(), errors.New("--each: the command is too unusual to find {} in; put it in a script"))
	}
	const bare, quoted = "${" + itemVariable + "}", `"${` + itemVariable + `}"`
	edits := map[int][2]string{} // by offset: the old text and the new
	mark := func(parts []syntax.WordPart, replacement string) {
		for _, part := range parts {
			start, end := int(part.Pos().Offset()), int(part.End().Offset())
			_, literal := part.(*syntax.Lit)
			for at := start; at < min(end, len(s.text)); at++ {
				if _, done := edits[at]; !done && literal && strings.HasPrefix(s.text[at:], itemMark) && !escaped(s.text[start:at]) {
					edits[at] = [2]string{itemMark, replacement}
				}
			}
			if _, single := part.(*syntax.SglQuoted); single && s.text[start:end] == "'{}'" {
				edits[start] = [2]string{"'{}'", quoted}
			}
		}
	}
	for node := range syntax.Preorder(s.tree) {
		s.computes = s.computes || isArithmetic(node) && holdsItem(node)
		switch n := node.(type) {
		case *syntax.Redirect:
			if n.Hdoc != nil && literalHeredoc(n) {
				mark(n.Hdoc.Parts, itemMark)
			} else if n.Hdoc != nil {
				mark(n.Hdoc.Parts, bare)
			}
		case *syntax.DblQuoted:
			mark(n.Parts, bare)
		case *syntax.Word:
			mark(n.Parts, quoted)
		}
	}
	var source strings.Builder
	for at := 0; at < len(s.text); {
		edit, ok := edits[at]
		if !ok {
			edit = [2]string{s.text[at : at+1], s.text[at : at+1]}
		}
		source.WriteString(edit[1])
		at += len(edit[0])
	}
	if s.source = source.String(); !strings.Contains(s.source, itemVariable) && !strings.Contains(s.source, "QUERN_INPUT_FILE") {
		return fmt.Errorf("--each: put %s, outside single quotes, where the item goes", itemMark)
	}
	return nil
}

func isArithmetic(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.CStyleLoop, *syntax.LetClause:
		return true
	case *syntax.BinaryTest:
		return slices.Contains([]string{"-eq", "-ne", "-lt", "-le", "-gt", "-ge"}, n.Op.String())
	}
	return false
}

// holdsItem does not look into commands, for which the item is a word again.
func holdsItem(root syntax.Node) (found bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if literal, ok := node.(*syntax.Lit); ok && strings.Contains(literal.Value, itemStandIn) {
			found = true
		}
		_, command := node.(*syntax.CmdSubst)
		return !command
	})
	return found
}

// checkItem keeps an item from being run as part of an expression.
func (s *Script) checkItem(item string) error {
	if s.computes && strings.Trim(item, "+-0123456789 ") != "" {
		return &plan.Failure{Blame: plan.UserCode, Message: fmt.Sprintf("%s computes with its item, but %.80q is not a whole number", s.name(), item)}
	}
	return nil
}

// literalHeredoc is true if a here-document's end word is quoted, so that nothing in it is expanded.
func literalHeredoc(r *syntax.Redirect) bool {
	end := r.Word.Lit()
	return end == "" || strings.Contains(end, `\`)
}

// escaped is true if what follows text has a backslash of its own before it.
func escaped(text string) bool { return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1 }
