package decimal

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func text(t *testing.T, a Amount) string {
	t.Helper()
	printed, err := a.AppendText(nil, false)
	if err != nil {
		t.Fatal(err)
	}
	return string(printed)
}

func TestFormsThatPeopleWrite(t *testing.T) {
	for _, c := range []struct{ plain, want, wantWithComma string }{
		{" +12\r", "12", "12"}, {"-0.50", "-0.50", ""}, {".5", "0.5", ""}, {"5.", "5", ""},
		{"1e-05", "0.00001", "0.00001"}, {"1.5E3", "1500", ""}, {"1,5", "", "1.5"},
		{"1,234", "", "1.234"}, {"1.234", "1.234", "1234"}, {"0.234", "0.234", ""},
		{"1,234.50", "1234.50", ""}, {"1,234,567", "1234567", ""}, {"1.234,50", "", "1234.50"}, {"12,34.5", "", ""},
		{"", "", ""}, {"-", "", ""}, {".", "", ""}, {"e5", "", ""}, {"1e", "", ""}, {"NaN", "", ""}, {"0x10", "", ""}, {"1 2", "", ""},
	} {
		for comma, want := range map[bool]string{false: c.want, true: c.wantWithComma} {
			got := ""
			if n, err := Parse(c.plain, comma); err == nil {
				a, _ := n.Amount()
				got = text(t, a)
			}
			if got != want {
				t.Errorf("%q with decimal comma %v: got %q, want %q", c.plain, comma, got, want)
			}
		}
	}
}

func TestArithmeticAndOrderMatchRationals(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	digits := func(most int) string {
		var s strings.Builder
		for range r.IntN(most) + 1 {
			s.WriteByte("0001999"[r.IntN(7)])
		}
		return s.String()
	}
	draw := func() (Numeral, Amount, *big.Rat) {
		size := []int{2, 12}[r.IntN(2)]
		written := []string{"", "-"}[r.IntN(2)] + digits(size) + []string{"", "." + digits(size)}[r.IntN(2)] +
			[]string{"", fmt.Sprint("e", r.IntN(11)-5)}[r.IntN(2)]
		n, err := Parse(written, false)
		a, rangeErr := n.Amount()
		exact, ok := new(big.Rat).SetString(written)
		if err != nil || rangeErr != nil || !ok {
			t.Fatalf("%s: %v %v", written, err, rangeErr)
		}
		return n, a, exact
	}
	same := func(a Amount, want *big.Rat) bool {
		got, _ := new(big.Rat).SetString(text(t, Decode(Encode(nil, &a))))
		return got.Cmp(want) == 0
	}
	for range 20_000 {
		m, a, x := draw()
		n, b, y := draw()
		least, most := x, y
		if x.Cmp(y) > 0 {
			least, most = y, x
		}
		if !same(Sum(a, b), new(big.Rat).Add(x, y)) || !same(Min(a, b), least) || !same(Max(a, b), most) {
			t.Fatalf("wrong sum, minimum or maximum of %v and %v", x, y)
		}
		if bytes.Compare(m.AppendKey(nil), n.AppendKey(nil)) != x.Cmp(y) {
			t.Fatalf("wrong order of %v and %v", x, y)
		}
	}
}

func TestTooManyDigitsAreAnErrorNeverAWrongSum(t *testing.T) {
	amount := func(written string) (Amount, error) {
		n, _ := Parse(written, false)
		return n.Amount()
	}
	largest, err := amount(strings.Repeat("9", MaxDigits))
	if _, tooLong := amount("1e38"); err != nil || !errors.Is(tooLong, ErrRange) {
		t.Fatalf("at the limit: %v; past it: %v", err, tooLong)
	}
	half, _ := amount("0.5")
	for _, sum := range []Amount{Sum(Sum(largest, largest), Int(-1)), Sum(largest, half)} {
		if _, err := Decode(Encode(nil, &sum)).AppendText(nil, false); !errors.Is(err, ErrRange) {
			t.Errorf("got %v", err)
		}
	}
}
