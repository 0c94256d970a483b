package normalize

import (
	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
	// Mixed is the order of values that prove both "dmy" and "mdy".
	Mixed = "mixed"
)

func isOrder(order string) bool { return order == dayFirst || order == monthFirst }

// orderState is what a Normalizer has learned about its file's order.
type orderState struct {
	seen  string // proved by a value that was converted, or by the file
	asked bool   // ProveOrder has been called
	file  string // its answer
	err   error

	tolerant bool // as the batch is
}

// evidence returns the order that a yearLast date proves, or whether it has
// several readings. 04/04/2021 and 31/31/2021 give neither.
func (s *stamp) evidence() (proves string, ambiguous bool) {
	dmy, mdy := s.reading(dayFirst), s.reading(monthFirst)
	switch {
	case !dmy.valid() && !mdy.valid():
		return "", false
	case s.asYearFirst.valid() && s.asYearFirst != dmy, s.needsOption():
		return "", true
	case !mdy.valid():
		return dayFirst, false
	case !dmy.valid():
		return monthFirst, false
	}
	return "", dmy != mdy
}

// needsOption reports whether s is spelled like 21-03-04 or 210304, which are
// so often year first that other values prove nothing about them.
func (s *stamp) needsOption() bool {
	return s.shortYear && (s.sep == 0 || s.sep == '-' && s.padded && s.asYearFirst.valid())
}

// resolve returns the date that a yearLast stamp stands for.
func (n *Normalizer) resolve(s *stamp) (civil, *fault.Error) {
	order := n.rules.DateOrder
	if !isOrder(order) {
		proves, ambiguous := s.evidence()
		var err *fault.Error
		switch {
		case n.rules.JudgeOnly && (ambiguous || proves != ""):
			return s.reading(proves), nil
		case ambiguous:
			order, err = n.fileOrder(s)
		case proves != "" && n.order.tolerant && n.askOrder().file == Mixed:
			err = mixedOrders() // even if the other order is in another chunk
		case proves != "":
			order, err = proves, n.order.note(proves)
		case s.shortYear && s.sep == 0 && s.asYearFirst.valid():
			n.doubtFarYear(s.asYearFirst.year)
			return s.asYearFirst, nil // 991231, as the server reads it
		default:
			order = ""
		}
		if err != nil {
			return civil{}, err.AsFatal() // the order is a matter of the whole file
		}
	}
	d := s.reading(order)
	if !d.valid() {
		return d, noSuchDate(s, order)
	}
	return d, nil
}

// fileOrder returns the order for an ambiguous date. Only the whole file can
// settle it: going by earlier rows would make the result depend on where chunks start.
func (n *Normalizer) fileOrder(s *stamp) (string, *fault.Error) {
	if s.needsOption() || n.rules.ProveOrder == nil {
		return "", ambiguousDate(s)
	}
	o := n.askOrder()
	switch {
	case o.err != nil:
		err := *fault.From(o.err) // a copy, since the location is about to be filled in
		return "", &err
	case o.file == Mixed:
		return "", mixedOrders()
	case !isOrder(o.file):
		return "", ambiguousDate(s)
	}
	return o.file, o.note(o.file)
}

// askOrder calls ProveOrder, once.
func (n *Normalizer) askOrder() *orderState {
	o := n.order
	if !o.asked && n.rules.ProveOrder != nil {
		o.asked = true
		o.file, o.err = n.rules.ProveOrder()
	}
	return o
}

func (o *orderState) note(order string) *fault.Error {
	if o.seen != "" && o.seen != order {
		return mixedOrders()
	}
	o.seen = order
	return nil
}

const (
	orderHint     = "Set option date_order to dmy if the day comes first, or to mdy if the month does."
	yearFirstHint = "Year-first dates need a four-digit year, or option copy_compatible to leave them to the server's DateStyle."
)

func ambiguousDate(s *stamp) *fault.Error {
	if s.asYearFirst.valid() {
		return fault.New(fault.BadDatetime, "date is ambiguous: its day, month and two-digit year can be read in more than one order").
			WithHint(orderHint + " " + yearFirstHint)
	}
	return fault.New(fault.BadDatetime, "date is ambiguous: the file does not show whether the day or the month comes first").
		WithHint(orderHint)
}

func mixedOrders() *fault.Error {
	return fault.New(fault.BadDatetime, "the file has both day-first and month-first dates").
		WithHint("Correct the file, or set option date_order to dmy or mdy to have the dates in the other order refused.")
}

func noSuchDate(s *stamp, order string) *fault.Error {
	err := fault.New(fault.BadDatetime, "date does not exist")
	switch {
	case s.month == 0 && s.day == 0:
		return err.WithHint("If this value stands for a missing one, list it in option null_if.")
	case order != "":
		err.Message += " in the order " + order
		return err.WithHint("Check option date_order.")
	case s.asYearFirst.valid():
		return err.WithHint(yearFirstHint)
	}
	return err
}

// OrderEvidence looks at the date-typed and untyped columns of a batch. It
// returns the order that their values prove ("" for none, Mixed for both) and
// whether any value is ambiguous.
func OrderEvidence(b *batch.Batch, columns []batch.Column) (order string, ambiguous bool) {
	look := func(value []byte) {
		var s stamp
		if isPlainISO(value) || !s.parse(value) || s.layout != yearLast {
			return
		}
		proves, open := s.evidence()
		order, ambiguous = PoolOrders(order, proves), ambiguous || open
	}
	for _, c := range columns {
		t := temporalOf(c.Type)
		if t.base == notTemporal && c.Type.Name != "" {
			continue
		}
		for i := range b.Rows {
			f := b.FieldsOf(i)[c.Field]
			switch {
			case f.Kind == batch.Null:
			case t.nesting == scalar:
				look(b.Value(f))
			default:
				for e := newElements(b.Value(f), t.nesting); e.next(); {
					look(e.text())
				}
			}
		}
	}
	return order, ambiguous
}

// PoolOrders returns what two pieces of evidence prove together. Each is "", "dmy", "mdy" or Mixed.
func PoolOrders(a, b string) string {
	switch {
	case a == "":
		return b
	case b == "" || a == b:
		return a
	}
	return Mixed
}
