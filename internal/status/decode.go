package status

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// Decode reads the JSON form. It refuses a report that refers to stages or workers which it does not have.
func Decode(data []byte) (*Report, error) {
	var r Report
	err := json.Unmarshal(data, &r)
	if r.Version > Version {
		return nil, fmt.Errorf("its version is %d, and this program reads %d", r.Version, Version)
	} else if err != nil || r.Version < 1 || !r.coherent() {
		return nil, errors.Join(errors.New("it is damaged, or no report of a job"), err)
	}
	return &r, nil
}

func (r *Report) coherent() bool {
	stray := func(a Attempt) bool {
		return uint(a.Stage) >= uint(len(r.Stages)) || uint(a.Worker) >= uint(len(r.Workers))
	}
	return !slices.ContainsFunc(r.Running, stray) && !slices.ContainsFunc(r.Failures, func(f Failure) bool { return stray(f.Attempt) })
}
