package node

import (
	"fmt"
	"os"
)

const (
	summonsVariable = "QUERN_WORKER"
	summonsFormat   = "%d %d %d %q %q"
)

// A Summons tells a program that a node has started it as a worker. It holds no secret.
type Summons struct {
	Node, Number int64
	// Workers is how many share the machine.
	Workers          int
	Socket, JoinFile string
}

func (s Summons) variable() string {
	return summonsVariable + "=" + fmt.Sprintf(summonsFormat, s.Node, s.Number, s.Workers, s.Socket, s.JoinFile)
}

// Summoned returns nil unless this process is a worker. The variable that says so is
// removed, so that the worker's own children can run jobs of their own.
func Summoned() (*Summons, error) {
	value, ok := os.LookupEnv(summonsVariable)
	if !ok {
		return nil, nil
	}
	var s Summons
	if _, err := fmt.Sscanf(value, summonsFormat, &s.Node, &s.Number, &s.Workers, &s.Socket, &s.JoinFile); err != nil {
		return nil, fmt.Errorf("%s=%s: %w", summonsVariable, value, err)
	}
	return &s, os.Unsetenv(summonsVariable)
}
