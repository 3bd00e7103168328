package decimal

import (
	"encoding/binary"
	"errors"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/quern-mr/quern/internal/codec"
)

// MaxDigits is how many digits an Amount can have, before and after its point together.
const MaxDigits = 38

// ErrRange says that a number is too long for an Amount.
var ErrRange = errors.New("has more than 38 digits")

// An Amount is a 128-bit integer divided by ten to its scale. It holds no pointers.
type Amount struct {
	hi    int64
	lo    uint64
	scale uint8
	// overflow marks a sum that did not fit. Every sum with it has the mark too.
	overflow bool
}

// Int returns an integer as an Amount.
func Int(n int64) Amount { return Amount{hi: n >> 63, lo: uint64(n)} }

// Amount keeps the numeral's trailing zeros, so that a sum of prices has their decimals.
func (n Numeral) Amount() (Amount, error) {
	const safeDigits = 18
	scale := len(n.fraction) - n.exponent
	if scale > MaxDigits || scale < -MaxDigits {
		return Amount{}, ErrRange
	}
	if len(n.whole)+len(n.fraction) > safeDigits || scale < 0 {
		return n.longAmount(scale)
	}
	var units int64
	for _, digits := range [2]string{n.whole, n.fraction} {
		for i := range len(digits) {
			units = units*10 + int64(digits[i]-'0')
		}
	}
	if n.negative {
		units = -units
	}
	return Amount{hi: units >> 63, lo: uint64(units), scale: uint8(scale)}, nil
}

func (n Numeral) longAmount(scale int) (Amount, error) {
	digits := strings.TrimLeft(n.whole+n.fraction+strings.Repeat("0", max(-scale, 0)), "0")
	if len(digits) > MaxDigits {
		return Amount{}, ErrRange
	}
	units, _ := new(big.Int).SetString("0"+digits, 10)
	if n.negative {
		units.Neg(units)
	}
	return fromBig(units, uint8(max(scale, 0))), nil
}

var powers = func() (p [19]uint64) {
	p[0] = 1
	for i := 1; i < len(p); i++ {
		p[i] = 10 * p[i-1]
	}
	return p
}()

func (a Amount) small() bool { return a.hi == int64(a.lo)>>63 }

// rescaled returns the same number with more decimals.
func (a Amount) rescaled(scale uint8) Amount {
	if more := int(scale - a.scale); more < len(powers) && a.small() {
		hi, lo := bits.Mul64(a.lo, powers[more])
		return Amount{hi: int64(hi) + a.hi*int64(powers[more]), lo: lo, scale: scale, overflow: a.overflow}
	}
	wide := fromBig(a.big(scale), scale)
	wide.overflow = wide.overflow || a.overflow
	return wide
}

// Sum returns a + b, with the decimals of whichever has more.
func Sum(a, b Amount) Amount {
	if a.scale < b.scale {
		a = a.rescaled(b.scale)
	} else if b.scale < a.scale {
		b = b.rescaled(a.scale)
	}
	lo, carry := bits.Add64(a.lo, b.lo, 0)
	hi := a.hi + b.hi + int64(carry)
	return Amount{hi, lo, a.scale, a.overflow || b.overflow || (a.hi^hi)&(b.hi^hi) < 0}
}

// Min returns the lesser, or a if they are equal.
func Min(a, b Amount) Amount {
	if less(b, a) {
		return b
	}
	return a
}

// Max returns the greater, or a if they are equal.
func Max(a, b Amount) Amount {
	if less(a, b) {
		return b
	}
	return a
}

func less(a, b Amount) bool {
	scale := max(a.scale, b.scale)
	x, y := a.rescaled(scale), b.rescaled(scale)
	if x.overflow || y.overflow {
		return a.big(scale).Cmp(b.big(scale)) < 0
	}
	return x.hi < y.hi || x.hi == y.hi && x.lo < y.lo
}

// big returns the amount in units of the given scale, which is at least its own.
func (a Amount) big(scale uint8) *big.Int {
	units := big.NewInt(a.hi)
	units.Lsh(units, 64).Add(units, new(big.Int).SetUint64(a.lo))
	return units.Mul(units, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale-a.scale)), nil))
}

func fromBig(units *big.Int, scale uint8) Amount {
	hi := new(big.Int).Rsh(units, 64)
	lo := new(big.Int).Sub(units, new(big.Int).Lsh(hi, 64))
	return Amount{hi.Int64(), lo.Uint64(), scale, !hi.IsInt64()}
}

// AppendText appends the amount in plain digits.
func (a Amount) AppendText(dst []byte, decimalComma bool) ([]byte, error) {
	start := len(dst)
	switch {
	case a.overflow:
		return dst, ErrRange
	case a.small():
		dst = strconv.AppendInt(dst, int64(a.lo), 10)
	default:
		dst = a.big(a.scale).Append(dst, 10)
	}
	if a.scale == 0 {
		return dst, nil
	}
	if a.hi < 0 {
		start++
	}
	point := byte('.')
	if decimalComma {
		point = ','
	}
	for len(dst)-start <= int(a.scale) {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-int(a.scale), point), nil
}

// The stored form is the scale and these marks in one byte, then the units.
const (
	wideMark     = 0x80
	overflowMark = 0x40
)

// Encode appends the amount's stored form.
func Encode(dst []byte, a *Amount) []byte {
	switch {
	case a.overflow:
		return append(dst, overflowMark)
	case a.small():
		return codec.AppendInt(append(dst, a.scale), int64(a.lo))
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(append(dst, a.scale|wideMark), uint64(a.hi)), a.lo)
}

// Decode undoes Encode.
func Decode(src []byte) Amount {
	switch {
	case src[0] == overflowMark:
		return Amount{overflow: true}
	case src[0]&wideMark != 0:
		return Amount{hi: int64(binary.BigEndian.Uint64(src[1:])), lo: binary.BigEndian.Uint64(src[9:]), scale: src[0] &^ wideMark}
	}
	units, _ := codec.ReadInt(src[1:])
	return Amount{hi: units >> 63, lo: uint64(units), scale: src[0]}
}
