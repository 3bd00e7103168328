package shell

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/quern-mr/quern/internal/control/plan"
)

const (
	itemPlaceholder = "{}"
	// itemStandIn has as many bytes as {}, parses wherever a word does, and is no part of a variable's name.
	itemStandIn  = "¤"
	itemVariable = "QUERN_ITEM"
)

// withStandIns replaces each placeholder by a plain word of the same length. The parser accepts that, and its offsets
// stay true of the original text.
func withStandIns(text string, columns bool) string {
	return placeholders().ReplaceAllStringFunc(text, func(placeholder string) string {
		if !isItemPlaceholder(placeholder) && (!columns || placeholder[0] == '$') {
			return placeholder
		}
		return itemStandIn + strings.Repeat("_", len(placeholder)-len(itemStandIn))
	})
}

// placeholderAt returns the placeholder that starts at an offset, or "" if there is none that this script replaces.
func (s *Script) placeholderAt(at int) string {
	if s.text[at] != '{' {
		return ""
	}
	placeholder := placeholders().FindString(s.text[at:])
	isShellVariable := at > 0 && s.text[at-1] == '$' && !isItemPlaceholder(placeholder)
	if !strings.HasPrefix(s.text[at:], placeholder) || isShellVariable || isItemPlaceholder(placeholder) == s.onSheet {
		return ""
	}
	return placeholder
}

// variableOf returns the variable that holds a placeholder's value. It adds a column to s.columns at its first use.
func (s *Script) variableOf(placeholder string) string {
	if form, ok := itemForms[placeholder]; ok {
		return form.variable
	}
	name := placeholder[1 : len(placeholder)-1]
	if !slices.Contains(s.columns, name) {
		s.columns = append(s.columns, name)
	}
	return columnVariable(slices.Index(s.columns, name))
}

// replacePlaceholders turns each placeholder into a reference to a variable, so that an item is never read as shell
// text. Braces in single quotes are more likely awk's or Python's, so there only an item's placeholder that stands
// alone is replaced.
func (s *Script) replacePlaceholders() error {
	if s.tree == nil {
		return cmp.Or(s.checkSyntax(), errors.New("--each: the command is too unusual to find {} in; put it in a script"))
	}
	const bare, quoted, asItIs = "${%s}", `"${%s}"`, ""
	edits := map[int][2]string{} // by offset: the old text and the new
	replace := func(parts []syntax.WordPart, form string) {
		for _, part := range parts {
			start, end := int(part.Pos().Offset()), min(int(part.End().Offset()), len(s.text))
			_, literal := part.(*syntax.Lit)
			_, single := part.(*syntax.SglQuoted)
			for at := start; at < end && (literal || single); at++ {
				placeholder := s.placeholderAt(at)
				switch _, done := edits[at]; {
				case done || placeholder == "" || escaped(s.text[start:at]):
				case single && isItemPlaceholder(placeholder) && s.text[start:end] == "'"+placeholder+"'":
					edits[start] = [2]string{s.text[start:end], fmt.Sprintf(quoted, s.variableOf(placeholder))}
				case single || form == asItIs:
					edits[at], s.quoted = [2]string{placeholder, placeholder}, append(s.quoted, placeholder[1:len(placeholder)-1])
				default:
					edits[at] = [2]string{placeholder, fmt.Sprintf(form, s.variableOf(placeholder))}
				}
			}
		}
	}
	for node := range syntax.Preorder(s.tree) {
		switch n := node.(type) {
		case *syntax.Redirect:
			if n.Hdoc != nil && literalHeredoc(n) {
				replace(n.Hdoc.Parts, asItIs)
			} else if n.Hdoc != nil {
				replace(n.Hdoc.Parts, bare)
			}
		case *syntax.DblQuoted:
			replace(n.Parts, bare)
		case *syntax.Word:
			replace(n.Parts, quoted)
		}
	}
	for node := range syntax.Preorder(s.tree) {
		if isArithmetic(node) {
			s.noteOperands(node)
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
	switch s.source = source.String(); {
	case s.onSheet && len(s.columns) == 0:
		return errors.New(
			"--each runs once for each row of a CSV or TSV file; put {NAME}, outside single quotes, where that column goes")
	case !s.onSheet && !strings.Contains(s.source, itemVariable) && !strings.Contains(s.source, "QUERN_INPUT_FILE"):
		return fmt.Errorf("--each: put %s, outside single quotes, where the item goes", itemPlaceholder)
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

// noteOperands notes the placeholders in an arithmetic expression. It skips command substitutions, in which an item is
// an ordinary word again.
func (s *Script) noteOperands(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if literal, ok := node.(*syntax.Lit); ok {
			for at := int(literal.Pos().Offset()); at < min(int(literal.End().Offset()), len(s.text)); at++ {
				if placeholder := s.placeholderAt(at); placeholder != "" {
					s.operands = append(s.operands, s.variableOf(placeholder))
				}
			}
		}
		_, command := node.(*syntax.CmdSubst)
		return !command
	})
}

// ItemEnvironment returns the variables that stand for an item. It refuses a value that is used in arithmetic and is
// not a whole number, since bash would run that as an expression.
func (s *Script) ItemEnvironment(item plan.File) (env []string, err error) {
	path := item.Path
	if isFile := item.Modified != 0; isFile && strings.HasPrefix(path, "-") {
		path = "./" + path // or it would be taken for an option
	}
	env = []string{"QUERN_INPUT_FILE=" + path}
	for _, form := range itemForms {
		env = append(env, form.variable+"="+form.of(path))
	}
	if s.onSheet {
		if env, err = rowEnvironment(item.Name, s.columns); err != nil {
			return nil, err
		}
	}
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		if slices.Contains(s.operands, name) && strings.Trim(value, "+-0123456789 ") != "" {
			return nil, &plan.Failure{
				Blame:   plan.UserCode,
				Message: fmt.Sprintf("%s computes with its item, but %.80q is not a whole number", s.name(), value),
			}
		}
	}
	return env, nil
}

// literalHeredoc is true if a here-document's end word is quoted, so that nothing in it is expanded.
func literalHeredoc(r *syntax.Redirect) bool {
	end := r.Word.Lit()
	return end == "" || strings.Contains(end, `\`)
}

// escaped is true if what follows text has a backslash of its own before it.
func escaped(text string) bool { return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1 }
