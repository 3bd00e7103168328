package codec

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
)

// CheckJSON fails if encoding/json would pass over a field of T in silence, or cannot handle it.
func CheckJSON[T any]() error {
	t := reflect.TypeFor[T]()
	return checkJSON(t, t.String(), map[reflect.Type]bool{})
}

func checkJSON(t reflect.Type, path string, seen map[reflect.Type]bool) error {
	if seen[t] || implements[json.Marshaler](t) || implements[json.Unmarshaler](t) || implements[encoding.TextMarshaler](t) {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return checkJSON(t.Elem(), path+"[]", seen)
	case reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		return fmt.Errorf("%s is a %s, which JSON does not have", path, t.Kind())
	case reflect.Struct:
		for _, part := range partsOf(t, path) {
			switch {
			case part.Tag.Get("json") == "-":
				continue
			case part.Anonymous && implements[json.Marshaler](part.Type):
				return fmt.Errorf("JSON would have only the embedded %s, and lose the other fields; give it a name", part.path)
			case !part.IsExported() && (!part.Anonymous || part.Type.Kind() != reflect.Struct):
				return fmt.Errorf("JSON would lose %s; start its name with a capital, or tag it `json:\"-\"`", part.path)
			}
			if err := checkJSON(part.Type, part.path, seen); err != nil {
				return err
			}
		}
	}
	return nil
}
