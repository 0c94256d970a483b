package main

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// The chart's geometry, in pixels.
const (
	chartLeft  = 150
	chartTop   = 70
	chartWidth = 560
	barHeight  = 11
	groupGap   = 10
)

var colors = []string{"#1f6feb", "#bbbbbb", "#e3a008", "#8957e5", "#2da44e", "#cf222e", "#0aa3a3", "#6e4b2a"}

// drawChart returns an SVG with a group of bars for each workload's entries, the first being plain COPY's.
func drawChart(title string, groups [][]*entry) string {
	drawn := func(e *entry) bool { return e.failure == nil && !e.feature && e.name != plainCopy.name }
	label := func(e *entry) string { return fmt.Sprintf("%s (%d)", e.name, e.workers) }
	series, top := []string{}, 1.0
	for _, entries := range groups {
		for _, e := range entries {
			if drawn(e) {
				if top = max(top, math.Ceil(median(e.speeds(entries)))); !slices.Contains(series, label(e)) {
					series = append(series, label(e))
				}
			}
		}
	}
	// pgchute takes the first colours.
	slices.SortStableFunc(series, func(a, b string) int { return strings.Count(b, sidecar) - strings.Count(a, sidecar) })
	x := func(speed float64) float64 { return chartLeft + speed/top*chartWidth }

	var body strings.Builder
	text := func(x, y float64, anchor, words string) {
		fmt.Fprintf(&body, `<text x="%.0f" y="%.0f" text-anchor="%s">%s</text>`+"\n", x, y, anchor, html.EscapeString(words))
	}
	box := func(x, y, width float64, name string) {
		fmt.Fprintf(&body, `<rect x="%.0f" y="%.0f" width="%.1f" height="%d" fill="%s"/>`+"\n", x, y, width, barHeight-1, colors[slices.Index(series, name)%len(colors)])
	}
	text(10, 18, "start", title)
	for i, name := range series {
		left, top := float64(10+190*(i%4)), float64(28+14*(i/4))
		box(left, top, 10, name)
		text(left+14, top+9, "start", name)
	}
	y := float64(chartTop)
	for _, entries := range groups {
		text(chartLeft-6, y+9, "end", entries[0].workload.Name)
		for _, e := range entries {
			if drawn(e) {
				speed := median(e.speeds(entries))
				box(chartLeft, y, x(speed)-chartLeft, label(e))
				text(x(speed)+4, y+9, "start", fmt.Sprintf("%.2f", speed))
				y += barHeight
			}
		}
		y += groupGap
	}
	fmt.Fprintf(&body, `<path d="M%.0f %dV%.0f" stroke="black" stroke-dasharray="3"/>`+"\n", x(1), chartTop-4, y)
	text(x(1), y+12, "middle", "plain COPY")
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%.0f" font-family="sans-serif" font-size="10">`+"\n"+
		`<rect width="100%%" height="100%%" fill="white"/>`+"\n%s</svg>\n", chartLeft+chartWidth+60, y+22, &body)
}
