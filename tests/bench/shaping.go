package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// The filter drops a tenth of orders.
const (
	totalOfOrder = "quantity * price * (1 - discount)"
	wantedOrder  = "quantity > 5"
	addTotal     = "ALTER TABLE t ADD total numeric"
)

// shapings give t a further column.
var shapings = slices.Concat(
	[]contender{{
		name: "constant", only: onOrders, versus: "pgchute", uncharted: true,
		program: sidecar, prepare: prepareConstant,
	}},
	against(onOrders,
		contender{name: "insert-select", serial: true, prepare: prepareInsertSelect},
		contender{name: "compute", program: sidecar, prepare: prepareCompute}))

func prepareConstant(ctx context.Context, in *input, workers int) (job, error) {
	options := strings.Replace(in.workload.Options(), "{", `{"constants": {"batch": 42}, `, 1)
	call := fmt.Sprintf("CALL pgchute.load('t', %s, '%s', workers => %d)", cluster.Literal(in.path), options, workers)
	table, err := in.unshaped(ctx, "without_batch", "true", "batch = 42")
	return job{setup: "ALTER TABLE t ADD batch integer", scripts: []string{call}, table: table, reports: true}, err
}

func prepareInsertSelect(ctx context.Context, in *input, _ int) (job, error) {
	script := fmt.Sprintf(
		"CREATE TEMP TABLE stage (%s) ON COMMIT DROP; %s; INSERT INTO t SELECT *, %s FROM stage WHERE %s",
		in.workload.Columns, in.workload.CopySQL("stage", in.path), totalOfOrder, wantedOrder)
	table, err := in.unshaped(ctx, "without_total", wantedOrder, "total = "+totalOfOrder)
	return job{setup: addTotal, scripts: []string{script}, table: table}, err
}

func prepareCompute(ctx context.Context, in *input, workers int) (job, error) {
	call := in.loadCall(in.path, workers,
		fmt.Sprintf(`, compute => '{"total": "%s"}', filter => '%s'`, totalOfOrder, wantedOrder))
	table, err := in.unshaped(ctx, "without_total", wantedOrder, "total = "+totalOfOrder)
	return job{setup: addTotal, scripts: []string{call}, table: table, reports: true}, err
}

// unshaped returns the call of a function that gives plain COPY's rows if t is right. Those are the rows of t that meet
// a check, without their last column, and the rows of the input that a filter drops.
func (in *input) unshaped(ctx context.Context, name, filter, check string) (string, error) {
	var names []string
	for column := range strings.SplitSeq(in.workload.Columns, ", ") {
		names = append(names, strings.Fields(column)[0])
	}
	dropped := name + "_dropped"
	return name + "()", in.exec(ctx,
		fmt.Sprintf("DROP TABLE IF EXISTS %[1]s CASCADE; CREATE TABLE %[1]s (%s)", dropped, in.workload.Columns),
		fmt.Sprintf("%s WHERE (%s) IS NOT TRUE", in.workload.CopySQL(dropped, in.path), filter),
		fmt.Sprintf(`CREATE FUNCTION %s() RETURNS SETOF %s LANGUAGE plpgsql
			AS 'BEGIN RETURN QUERY SELECT %s FROM t WHERE %s UNION ALL TABLE %[2]s; END'`,
			name, dropped, strings.Join(names, ", "), check))
}
