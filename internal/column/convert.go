package column

import (
	"fmt"

	"github.com/quern-mr/quern/internal/column/decimal"
	"github.com/quern-mr/quern/internal/column/field"
	"github.com/quern-mr/quern/internal/column/schema"
	"github.com/quern-mr/quern/internal/column/unsafecast"
)

// A Converter changes the type of vectors. Untyped text converts to any type that it spells, and a declared type to any
// that holds its values. Only floats are ever rounded. Keep one for each column. Its zero value is ready to use.
//
// It caches what it has parsed of the loaded vector, so finding a type and then converting to it cost only one parse.
type Converter struct {
	// DecimalComma is true if cells use a comma as their decimal point.
	DecimalComma bool

	from    *Vector // the loaded vector, with any dictionary expanded
	kinds   KindSet
	flat    Vector
	scanned scanned

	// Each of these is parsed when it is first asked for.
	parsed   struct{ numerals, times, members, elements bool }
	numerals decimal.Shorts
	times    Times
	nested   *nested

	result Vector // may share the slices of the input vector
	own    Vector // the slices that result uses where it cannot share them
	bytes  []byte

	// These convert between two unrelated declared types, by way of text.
	text     *Text
	fromText *Converter
}

// Convert returns a vector's values with the type t. The result is valid while v is, until the next call. It fails with
// a *RowError on the first value that does not fit.
func (c *Converter) Convert(v *Vector, t *schema.Type) (*Vector, error) {
	if v.Type == t {
		return v, nil
	} else if v.Type != nil && storedAlike(v.Type, t) {
		c.result = *v
		c.result.Type = t
		return &c.result, nil
	}
	c.Load(v)
	return c.To(t)
}

// Load makes v the vector that the other methods work on.
func (c *Converter) Load(v *Vector) {
	c.from, c.kinds, c.scanned = v.Flat(&c.flat), v.KindSet(), scanned{}
	c.parsed.numerals, c.parsed.times, c.parsed.members, c.parsed.elements = false, false, false, false
}

// Loaded returns the loaded vector, which has no dictionary, and the kinds of its values.
func (c *Converter) Loaded() (*Vector, KindSet) { return c.from, c.kinds }

// To is Convert for the loaded vector.
func (c *Converter) To(t *schema.Type) (*Vector, error) {
	if c.kinds == 0 {
		c.own.Fill(t, field.Value{Kind: min(c.from.Kind, field.Null)}, c.from.Len)
		c.own.Kinds = append(c.own.Kinds, c.from.Kinds...)
		c.result = c.own
		return &c.result, nil
	}
	c.begin(t)
	var err error
	if c.from.Type != nil {
		err = c.widen(t)
	} else {
		err = c.parse(t)
	}
	return &c.result, err
}

// begin gives the result its type, and a value wherever the loaded vector has one.
func (c *Converter) begin(t *schema.Type) {
	c.result, c.bytes = Vector{Type: t, Len: c.from.Len, Kind: typedKinds[c.from.Kind&7]}, c.bytes[:0]
	c.own.Kinds = Resize(c.own.Kinds, len(c.from.Kinds))
	for i, kind := range c.from.Kinds {
		c.own.Kinds[i] = typedKinds[kind&7]
	}
	c.result.Kinds = c.own.Kinds
	c.result.Settle()
}

var typedKinds = [8]field.Kind{
	field.Missing, field.Null, field.Typed, field.Typed, field.Typed, field.Typed, field.Typed, field.Typed,
}

func (c *Converter) parse(t *schema.Type) error {
	switch t.Kind {
	case schema.String, schema.Enum:
		c.result.Texts = c.from.Texts
		return nil
	case schema.Bool:
		return c.eachInt(parseBool)
	case schema.Int, schema.Decimal, schema.Duration:
		return c.parseUnits(t)
	case schema.Float:
		return c.parseFloats(t)
	case schema.Date, schema.Timestamp:
		return c.parseTimes(t)
	case schema.Time:
		return c.eachInt(func(v field.Value) (int64, bool) { return parseClock(v.Text, t) })
	case schema.List, schema.Map:
		return c.parseLists(t)
	case schema.Struct:
		return c.parseStructs(t)
	}
	return c.eachBytes(func(dst []byte, v field.Value) ([]byte, bool) { return parseBytes(dst, v, t) })
}

func (c *Converter) ints() []int64 {
	c.own.Ints = Resize(c.own.Ints, c.from.Len)
	c.result.Ints = c.own.Ints
	return c.result.Ints
}

func (c *Converter) floats() []float64 {
	c.own.Floats = Resize(c.own.Floats, c.from.Len)
	c.result.Floats = c.own.Floats
	return c.result.Floats
}

func (c *Converter) texts() []string {
	c.own.Texts = zeros(c.own.Texts, c.from.Len)
	c.result.Texts = c.own.Texts
	return c.result.Texts
}

// eachInt fills the result's Ints by parsing one value at a time, which is the slow path.
func (c *Converter) eachInt(parse func(field.Value) (int64, bool)) error {
	ints := c.ints()
	for i := range ints {
		var ok bool
		if v := c.from.Value(i); v.None() {
			ints[i] = 0
		} else if ints[i], ok = parse(v); !ok {
			return c.misfit(i)
		}
	}
	return nil
}

// eachBytes is eachInt for a type that is stored in Texts.
func (c *Converter) eachBytes(parse func(dst []byte, v field.Value) ([]byte, bool)) error {
	texts := c.texts()
	for i := range texts {
		if v := c.from.Value(i); !v.None() {
			longer, ok := parse(c.bytes, v)
			if !ok {
				return c.misfit(i)
			}
			texts[i] = c.keep(longer)
		}
	}
	return nil
}

// keep takes c.bytes with a value appended, stores that as c.bytes, and returns the value.
func (c *Converter) keep(longer []byte) string {
	text := unsafecast.String(longer[len(c.bytes):]) // if a later append moves the bytes, this keeps the old ones
	c.bytes = longer
	return text
}

func (c *Converter) misfit(row int) error {
	text, _, err := NewPrinter(c.from.Type).AppendText(nil, c.from, row)
	if err == nil {
		err = fmt.Errorf("%.80q does not fit the type %.80s", text, c.result.Type)
	}
	return &RowError{Row: row, Err: err}
}

// A KindSet has a bit for each kind of value.
type KindSet uint8

// Has is true if a kind is in the set.
func (s KindSet) Has(kind field.Kind) bool { return s>>kind&1 != 0 }

// Only is true if the set has no kind but this one.
func (s KindSet) Only(kind field.Kind) bool { return s&^(1<<kind) == 0 }

// KindSet returns the kinds of the rows that have values.
func (v *Vector) KindSet() (set KindSet) {
	if len(v.Kinds) == 0 && v.Len > 0 {
		set = 1 << v.Kind
	}
	for _, kind := range v.Kinds {
		set |= 1 << (kind & 7)
	}
	return set &^ (1<<field.Missing | 1<<field.Null)
}
