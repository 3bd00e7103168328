package command

const bytesWaiting = 0x4004667f // FIONREAD

func widen(int) error { return nil }
