package shell

import (
	"cmp"
	"strings"

	"github.com/quern-mr/quern/internal/exec/lazy"
)

// An itemForm is an item, or a piece of its path, with the variable that holds it.
type itemForm struct {
	variable string
	of       func(item string) string
}

// itemForms has each form by its placeholder. They mean what they do in GNU parallel.
var itemForms = map[string]itemForm{
	itemPlaceholder: {itemVariable, func(item string) string { return item }},
	"{.}":           {itemVariable + "_NO_EXTENSION", withoutExtension},
	"{/}":           {itemVariable + "_NAME", lastName},
	"{//}":          {itemVariable + "_FOLDER", folderOf},
	"{/.}":          {itemVariable + "_STEM", func(item string) string { return withoutExtension(lastName(item)) }},
}

// placeholders matches the placeholders of an item and, for a sample sheet, {NAME}. It also matches ${NAME}, so that
// callers can leave that to the shell.
var placeholders = lazy.Regexp(`\{(?://|/?\.?)\}|\$?\{\pN*[\pL_](?:[ .-]?[\pL\pN_])*\}`)

func isItemPlaceholder(placeholder string) bool {
	_, ok := itemForms[placeholder]
	return ok
}

var extension = lazy.Regexp(`\.[^/.]+$`)

func withoutExtension(item string) string { return extension().ReplaceAllString(item, "") }

func lastName(item string) string { return item[strings.LastIndexByte(item, '/')+1:] }

// folderOf is dirname(1). Unlike path.Dir it cleans nothing, so a URL keeps its two slashes.
func folderOf(item string) string {
	path := strings.TrimRight(item, "/")
	folder := strings.TrimRight(strings.TrimSuffix(path, lastName(path)), "/")
	if strings.HasPrefix(item, "/") {
		return cmp.Or(folder, "/")
	}
	return cmp.Or(folder, ".")
}
