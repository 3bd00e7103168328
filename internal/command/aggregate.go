package command

import (
	"fmt"
	"strings"

	"github.com/quern-mr/quern/internal/decimal"
	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/shuffle"
	"github.com/quern-mr/quern/internal/task"
)

var operations = map[string]func(a, b decimal.Amount) decimal.Amount{
	"count": decimal.Sum, "sum": decimal.Sum, "min": decimal.Min, "max": decimal.Max,
}

// An aggregate folds the field after the key. It is also the shuffle.Folder that does so.
type aggregate struct {
	fields
	operation string
	fold      func(a, b decimal.Amount) decimal.Amount
	total     decimal.Amount
}

func (g *aggregate) Start(value []byte)       { g.total = decimal.Decode(value) }
func (g *aggregate) Add(value []byte)         { g.total = g.fold(g.total, decimal.Decode(value)) }
func (g *aggregate) Append(dst []byte) []byte { return decimal.Encode(dst, &g.total) }

func aggregatePhase(f fields, operation string, ranged bool) Phase {
	g := &aggregate{fields: f, operation: operation, fold: operations[operation]}
	return Phase{Name: "reduce", Ranged: ranged, Options: fmt.Sprint(f, operation), Send: g.send, Receive: g.receive}
}

func (g *aggregate) send(a *task.Attempt, in Stream) error {
	add := task.Table(a, 0, shuffle.Rules{Folder: g}, g.fold, decimal.Encode).Emitter()
	s, counting := g.newSplitter(a), g.operation == "count"
	var blank int64
	err := in.Records(func(record string, _ struct{}) {
		s.load(record)
		key, amount, err := s.key(), decimal.Int(1), error(nil)
		if (key == "" || key[0] <= ' ') && strings.TrimSpace(record) == "" {
			blank++
			return
		}
		if !counting {
			amount, err = s.amount(key)
		}
		if err == nil && s.csv {
			err = s.checkPrintable(key)
		}
		if err != nil {
			a.Fail(err)
			return
		}
		add(key, amount)
	})
	if err != nil || blank == 0 {
		return err
	}
	return a.Count("blank lines passed over", blank)
}

// amount reads the field after the key.
func (s *splitter) amount(key string) (amount decimal.Amount, err error) {
	text, ok := "", len(key) < len(s.record)
	if s.csv {
		text, ok = s.field(s.keyFields)
	} else if ok {
		text, _, _ = strings.Cut(s.record[len(key)+len(s.separator):], s.separator)
	}
	if !ok {
		return amount, &plan.Failure{
			Blame:   plan.UserCode,
			Message: fmt.Sprintf("the record %.200q has no field after its key", s.record),
			Hint:    "if tabs do not separate its fields, see --separator; if it is a title or a header, --format csv",
		}
	}
	number, err := decimal.Parse(text, s.decimalComma)
	if err == nil {
		amount, err = number.Amount()
	}
	if err != nil {
		return amount, s.badNumber(text, err)
	}
	return amount, nil
}

func (s *splitter) checkPrintable(key string) error {
	if strings.Contains(key, "\n") || strings.Count(key, "\t") >= min(s.keyFields, len(s.split)) {
		return &plan.Failure{Blame: plan.UserCode, Message: fmt.Sprintf("the key %.200q holds a tab or a newline, so its result would not be one record", key)}
	}
	return nil
}

func (g *aggregate) receive(a *task.Attempt) (Stream, error) {
	m, err := a.Merge()
	if err != nil {
		return Stream{}, err
	}
	more := m.Next()
	return FromRecords(a, RecordSource{Close: m.Close, Next: func(dst []byte) ([]byte, bool) {
		if !more {
			return dst, false
		}
		start, total := len(dst), decimal.Decode(m.Value())
		dst = append(append(dst, m.Key()...), '\t')
		for more = m.Next(); more && m.Repeats(); more = m.Next() {
			total = g.fold(total, decimal.Decode(m.Value()))
		}
		dst, err := total.AppendText(dst, g.decimalComma)
		if err != nil {
			a.Fail(&plan.Failure{Blame: plan.Permanent, Message: fmt.Sprintf("the sum for %.200q %v", dst[start:len(dst)-1], err)})
		}
		return dst, true
	}}), nil
}
