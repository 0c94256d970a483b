package main

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart's geometry, in pixels.
const (
	chartLeft  = 190 // for the labels of the groups
	chartWidth = 480 // of the longest bar
	chartRight = 190 // for its label
	lineHeight = 12
)

// barGroup is the bars of one workload that have the same baseline.
type barGroup struct {
	baseline *entry
	bars     []bar
}

type bar struct {
	*entry
	speed float64
}

// barGroups picks what to draw from the entries of each workload.
func barGroups(workloads [][]*entry) (groups []barGroup) {
	for _, entries := range workloads {
		for _, baseline := range entries {
			group := barGroup{baseline: baseline}
			for _, e := range entries {
				if e != baseline && e.baseline() == baseline.name && e.failure == nil && !e.uncharted {
					group.bars = append(group.bars, bar{e, median(e.speeds(entries))})
				}
			}
			if baseline.task != "" && len(group.bars) > 0 {
				groups = append(groups, group)
			}
		}
	}
	return groups
}

// chart is an SVG that is drawn from the top down.
type chart struct {
	body  strings.Builder
	y     float64 // the top of the next line
	scale float64 // the width of a bar of speed 1
}

// drawChart returns an SVG of the tables with indexes above the bare ones, to the same scale.
func drawChart(conditions string, workloads [][]*entry) string {
	groups := barGroups(workloads)
	fastest := 1.0
	for _, group := range groups {
		for _, b := range group.bars {
			fastest = max(fastest, b.speed)
		}
	}
	c := chart{y: lineHeight, scale: chartWidth / fastest}
	c.text(10, "", "Speed as a multiple of the plain way, which is the dashed line. "+conditions)
	isBare := func(group barGroup) bool { return group.baseline.workload.Bare() }
	hasIndexes := func(group barGroup) bool { return !isBare(group) }
	c.section("Tables with indexes and keys", slices.DeleteFunc(slices.Clone(groups), isBare))
	c.section("Bare tables", slices.DeleteFunc(groups, hasIndexes))
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%.0f"
font-family="sans-serif" font-size="10">
<rect width="100%%" height="100%%" fill="white"/>
%s</svg>
`, chartLeft+chartWidth+chartRight, c.y+lineHeight, &c.body)
}

func (c *chart) section(heading string, groups []barGroup) {
	if len(groups) == 0 {
		return
	}
	c.y += 2 * lineHeight
	c.text(10, ` font-size="12" font-weight="bold"`, heading)
	c.y += lineHeight
	top := c.y
	for _, group := range groups {
		c.y += lineHeight / 2
		c.group(group)
	}
	fmt.Fprintf(&c.body, `<path d="M%.0f %.0fV%.0f" stroke="black" stroke-dasharray="3"/>`+"\n",
		chartLeft+c.scale, top, c.y)
}

func (c *chart) group(group barGroup) {
	top := c.y
	c.text(chartLeft-6, ` text-anchor="end" font-weight="bold"`, group.baseline.workload.Name)
	c.y += lineHeight
	c.text(chartLeft-6, ` text-anchor="end"`, "against "+group.baseline.task)
	c.y = top
	for _, b := range group.bars {
		fmt.Fprintf(&c.body, `<rect x="%d" y="%.0f" width="%.1f" height="%d" fill="%s"/>`+"\n",
			chartLeft, c.y, b.speed*c.scale, lineHeight-1, b.color())
		c.text(chartLeft+max(b.speed, 1)*c.scale+4, "", b.label())
		c.y += lineHeight
	}
	c.y = max(c.y, top+2*lineHeight)
}

// text writes on the current line. attributes are XML.
func (c *chart) text(x float64, attributes, words string) {
	fmt.Fprintf(&c.body, `<text x="%.0f" y="%.0f"%s>%s</text>`+"\n", x, c.y+9, attributes, html.EscapeString(words))
}

func (b bar) label() string {
	name := b.name
	if b.program == sidecar && name != sidecar {
		name = sidecar + " " + name
	}
	if !b.serial {
		name += fmt.Sprintf(", %d workers", b.workers)
	}
	return fmt.Sprintf("%.2f %s", b.speed, name)
}

func (b bar) color() string {
	switch {
	case b.program == sidecar:
		return "#1f6feb"
	case b.name == "ceiling":
		return "#bbbbbb"
	}
	return "#e3a008"
}
