package quickzstd

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/quern-mr/quern/internal/testing/effort"
)

// randomData has literals from an alphabet of some size, and matches whose lengths and distances vary widely.
func randomData(r *rand.Rand, size int) (data []byte) {
	alphabet, literalsLog, matchLog, distanceLog := 1<<r.IntN(9), 1+r.IntN(18), 1+r.IntN(18), 1+r.IntN(23)
	for len(data) < size {
		for range r.IntN(1 << r.IntN(literalsLog)) {
			data = append(data, byte(r.IntN(alphabet)))
		}
		distance := 1 + r.IntN(1<<r.IntN(distanceLog))
		for n := 3 + r.IntN(1<<r.IntN(matchLog)); n > 0 && distance <= len(data); n-- {
			data = append(data, data[len(data)-distance])
		}
		if len(data) == 0 {
			data = append(data, 0)
		}
	}
	return data[:size]
}

func checkRoundTrip(t *testing.T, e *Encoder, data []byte) {
	t.Helper()
	frame, err := e.Append([]byte("x"), data)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := zstd.DecodeTo(nil, frame[1:]); err != nil || !bytes.Equal(got, data) {
		t.Fatalf("%d bytes came back as %d: %v", len(data), len(got), err)
	}
	if fresh, err := new(Encoder).Append([]byte("x"), data); err != nil || !bytes.Equal(fresh, frame) {
		t.Fatalf("a frame of %d bytes depends on those before: %v", len(data), err)
	}
}

func TestRoundTrip(t *testing.T) {
	r, e := rand.New(rand.NewPCG(1, 2)), new(Encoder)
	for _, size := range []int{0, 1, span + margin + 1, blockSize, blockSize + 1, segmentSize + blockSize + 5} {
		checkRoundTrip(t, e, randomData(r, size))
	}
	for range effort.Cases(400) {
		checkRoundTrip(t, e, randomData(r, r.IntN(1<<r.IntN(20))))
	}
	var words []byte // as many sequences as a block can have
	for range blockSize / 2 {
		words = append(words, bytes.Repeat([]byte{byte(r.IntN(256))}, shortestMatch)...)
	}
	checkRoundTrip(t, e, words)
}

func TestMatchingAgreesWithItsTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 200 {
		var fast, plain matcher
		data := randomData(r, span+margin+r.IntN(1<<r.IntN(17)))
		fast.restart(data)
		plain.restart(data)
		for at := 1; at+span+margin <= len(data); at = max(at+span, fast.next) + r.IntN(20) {
			fast.lookUp(at)
			if plain.lookUpPlain(at); fast.candidates != plain.candidates {
				t.Fatalf("at %d of %d bytes: got %v, want %v", at, len(data), fast.candidates, plain.candidates)
			}
			fast.choose(at, data)
			plain.choosePlain(at, data)
		}
		if !slices.Equal(fast.sequences, plain.sequences) || !bytes.Equal(fast.literals, plain.literals) {
			t.Fatalf("%d bytes: got %v, want %v", len(data), fast.sequences, plain.sequences)
		}
	}
}

func TestWritingBitsAgreesWithItsTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for range 200 {
		var e Encoder
		data := randomData(r, r.IntN(blockSize))
		e.restart(data)
		literals, sequences := e.match(0, len(data))
		if _, err := e.appendCoded(nil, literals); err == nil {
			literals = literals[len(literals)%codesPerFlush:]
			fast, plain := newBitWriter(nil, len(data)*2), newBitWriter(nil, len(data)*2)
			e.putLiterals(&fast, literals)
			if e.putLiteralsPlain(&plain, literals); !bytes.Equal(fast.end(), plain.end()) {
				t.Fatalf("the bits of %d literals differ", len(literals))
			}
		}
		if e.appendSequences(nil, sequences); len(sequences) == 0 {
			continue
		}
		start := states{e.literalsTable.start(0), e.offsetTable.start(0), e.matchTable.start(0)}
		fast, plain, got, want := newBitWriter(nil, len(data)*2), newBitWriter(nil, len(data)*2), start, start
		e.putAll(&fast, &got, sequences)
		if e.putAllPlain(&plain, &want, sequences); got != want || !bytes.Equal(fast.end(), plain.end()) {
			t.Fatalf("the bits of %d sequences differ, or the states %v and %v", len(sequences), got, want)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add(randomData(rand.New(rand.NewPCG(3, 4)), 1000))
	f.Fuzz(func(t *testing.T, data []byte) { checkRoundTrip(t, new(Encoder), data) })
}

func BenchmarkAppend(b *testing.B) {
	r := rand.New(rand.NewPCG(5, 6))
	words, text, floats := rand.NewZipf(r, 1.1, 1, 1e5), []byte(nil), []byte(nil)
	for len(text) < 1<<20 {
		text = fmt.Appendf(text, "%x ", words.Uint64()*0x9e3779b1%1e8)
		floats = binary.LittleEndian.AppendUint64(floats, math.Float64bits(float64(r.IntN(1e8))/1e6))
	}
	for name, data := range map[string][]byte{"text": text, "floats": floats} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			var e Encoder
			var frame []byte
			for b.Loop() {
				var err error
				if frame, err = e.Append(frame[:0], data); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(len(frame))/float64(len(data)), "ratio")
		})
	}
}
