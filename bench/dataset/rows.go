package dataset

import (
	"fmt"
	"math/rand"
	"strconv"
	"time"
)

const (
	// A record is a key of 10 base-62 digits, a space, 88 hexadecimal digits and a newline.
	recordSize = 100
	keySize    = 10
	base62     = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

	oneKeyRowSize = len("hot\t10000000\n")
)

func randomRecords(_ int, r *rand.Rand) (func([]byte) []byte, error) {
	return func(line []byte) []byte {
		for range keySize {
			line = append(line, base62[r.Intn(len(base62))])
		}
		return appendPayload(line, r)
	}, nil
}

func ascendingRecords(file int, r *rand.Rand) (func([]byte) []byte, error) {
	const stride = 80_000_000_000 // spreads 10 million records over nearly all keys
	next := int64(file) * (eighth / recordSize)
	return func(line []byte) []byte {
		var key [keySize]byte
		for i, rest := keySize-1, next*stride+r.Int63n(stride); i >= 0; i, rest = i-1, rest/62 {
			key[i] = base62[rest%62]
		}
		next++
		return appendPayload(append(line, key[:]...), r)
	}, nil
}

func appendPayload(line []byte, r *rand.Rand) []byte {
	line = append(line, ' ')
	for range 11 {
		for i, digits := 0, r.Uint32(); i < 8; i, digits = i+1, digits>>4 {
			line = append(line, base62[digits&15])
		}
	}
	return line
}

const users = 10_000_000

func evenSales(_ int, r *rand.Rand) (func([]byte) []byte, error) {
	return func(line []byte) []byte { return appendSale(line, r.Intn(users), r) }, nil
}

func hotSales(_ int, r *rand.Rand) (func([]byte) []byte, error) {
	return func(line []byte) []byte {
		user := users / 2
		if r.Intn(10) == 0 {
			user = r.Intn(users)
		}
		return appendSale(line, user, r)
	}, nil
}

func appendSale(line []byte, user int, r *rand.Rand) []byte {
	countries := [...]string{"US", "DE", "FR", "GB", "JP", "BR", "IN", "CA"}
	line = appendNumber(line, "u", users+user)
	line = appendNumber(line, "\t", 1_700_000_000+r.Intn(30_000_000))
	line = append(append(line, '\t'), countries[r.Intn(len(countries))]...)
	line = appendNumber(line, "\titem-", 100_000+r.Intn(900_000))
	return appendNumber(line, "\t", 1+r.Intn(9999))
}

func oneKeyRows(_ int, r *rand.Rand) (func([]byte) []byte, error) {
	return func(line []byte) []byte { return appendNumber(line, "hot\t", 10_000_000+r.Intn(90_000_000)) }, nil
}

func urlAmounts(_ int, r *rand.Rand) (func([]byte) []byte, error) {
	return func(line []byte) []byte {
		line = appendPath(append(line, "https://www.example.com"...), r.Intn(2_000_000))
		return appendNumber(line, "\t", 1+r.Intn(9999))
	}, nil
}

// accessLog is in the combined log format, with pages Zipf-distributed over 100,000.
func accessLog(file int, r *rand.Rand) (func([]byte) []byte, error) {
	statuses := [...]int{200, 200, 200, 200, 200, 200, 304, 404}
	page := rand.NewZipf(r, 1.1, 1, 99_999)
	now := time.Date(2026, time.March, 1+file, 0, 0, 0, 0, time.UTC)
	return func(line []byte) []byte {
		now = now.Add(time.Duration(r.Intn(200)) * time.Millisecond)
		line = fmt.Appendf(line, "10.%d.%d.%d - - [", r.Intn(256), r.Intn(256), r.Intn(256))
		line = now.AppendFormat(line, "02/Jan/2006:15:04:05 -0700")
		line = appendPath(append(line, `] "GET `...), int(page.Uint64()))
		return fmt.Appendf(line, `?ref=%d HTTP/1.1" %d %d "-" "Mozilla/5.0 (X11; Linux x86_64)"`,
			r.Intn(1000), statuses[r.Intn(len(statuses))], r.Intn(50_000))
	}, nil
}

func appendPath(line []byte, page int) []byte {
	shelves := [...]string{"computers/accessories", "computers/laptops", "phones/accessories", "phones/cases"}
	line = append(append(line, "/catalog/products/electronics/"...), shelves[page%len(shelves)]...)
	return appendNumber(line, "/item-", 10_000_000+page)
}

func appendNumber(line []byte, prefix string, n int) []byte {
	return strconv.AppendInt(append(line, prefix...), int64(n), 10)
}
