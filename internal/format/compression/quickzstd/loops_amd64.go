//go:build !purego && !race

package quickzstd

import "golang.org/x/sys/cpu"

// Every processor with these also has LZCNT, which package cpu does not report.
var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// lookUp is lookUpPlain, with the hashes of eight positions at a time. It also starts to load the candidates.
func (m *matcher) lookUp(at int) {
	if hasVectors {
		lookUpAVX2(m, (*[span + margin]byte)(m.src[at:]), uint32(at)<<tagBits)
	} else {
		m.lookUpPlain(at)
	}
}

// choose is choosePlain, in half as many instructions.
func (m *matcher) choose(at int, src []byte) {
	if hasVectors {
		chooseAVX2(m, at, src)
	} else {
		m.choosePlain(at, src)
	}
}

// putAll is putAllPlain, likewise.
func (w *sequenceWriter) putAll(to *bitWriter, s *states, sequences []sequence) {
	if hasVectors {
		putAllBMI2(w, to, s, sequences)
	} else {
		w.putAllPlain(to, s, sequences)
	}
}

// putLiterals is putLiteralsPlain, likewise.
func (w *literalsWriter) putLiterals(to *bitWriter, literals []byte) {
	if hasVectors {
		putLiteralsBMI2(w, to, literals)
	} else {
		w.putLiteralsPlain(to, literals)
	}
}

//go:noescape
func lookUpAVX2(m *matcher, here *[span + margin]byte, position uint32)

// chooseAVX2 relies on the capacities that restart gives to literals and sequences.
//
//go:noescape
func chooseAVX2(m *matcher, at int, src []byte)

// putAllBMI2 relies on the room that the bitWriter was made with.
//
//go:noescape
func putAllBMI2(w *sequenceWriter, to *bitWriter, s *states, sequences []sequence)

// putLiteralsBMI2 does too.
//
//go:noescape
func putLiteralsBMI2(w *literalsWriter, to *bitWriter, literals []byte)
