package shuffle

// AddTo is Add for a record whose partition does not follow from its key.
func (w *Writer) AddTo(partition int, key string, value []byte) {
	if !w.buffer.add(partition, key, value) {
		w.overflow(partition, key, value)
	}
}
