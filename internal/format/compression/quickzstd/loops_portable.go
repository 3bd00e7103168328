//go:build !amd64 || purego || race

package quickzstd

func (m *matcher) lookUp(at int)             { m.lookUpPlain(at) }
func (m *matcher) choose(at int, src []byte) { m.choosePlain(at, src) }

func (w *sequenceWriter) putAll(to *bitWriter, s *states, sequences []sequence) {
	w.putAllPlain(to, s, sequences)
}

func (w *literalsWriter) putLiterals(to *bitWriter, literals []byte) {
	w.putLiteralsPlain(to, literals)
}
