package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/bench/measure"
)

// Figure is a measured amount. The zero value is no figure.
type Figure struct {
	Amount       float64
	Unit         string
	MoreIsBetter bool
}

// Took is a duration as a Figure.
func Took(d time.Duration) Figure { return Figure{Amount: d.Seconds() * 1000, Unit: "ms"} }

// Memory is a size as a Figure.
func Memory(size measure.Bytes) Figure {
	return Figure{Amount: float64(size) / float64(measure.MiB), Unit: "MiB"}
}

// Rate is a count per second as a Figure.
func Rate(count int, d time.Duration) Figure {
	return Figure{Amount: float64(count) / d.Seconds(), Unit: "a second", MoreIsBetter: true}
}

func (f Figure) String() string {
	if f.Unit == "" {
		return ""
	}
	return rounded(f.Amount) + " " + f.Unit
}

// timesBetter returns how many times better f is than other.
func (f Figure) timesBetter(other Figure) float64 {
	if f.MoreIsBetter {
		return f.Amount / other.Amount
	}
	return other.Amount / f.Amount
}

func rounded(amount float64) string {
	if amount >= 100 {
		return fmt.Sprintf("%.0f", amount)
	}
	return fmt.Sprintf("%.3g", amount)
}

// Row is one result. It has at most one target: Ratio or Limit.
type Row struct {
	Name string
	Ours Figure
	// Peer is the figure to compare with, and PeerName says whose it is.
	Peer     Figure
	PeerName string
	// Ratio is how many times better than Peer we aim to be.
	Ratio float64
	// Limit is the worst figure that we accept.
	Limit Figure
}

// target describes the row's target and returns the share of it that the result
// uses: over 1 is a miss. A row without a target has a negative share.
func (r Row) target() (string, float64) {
	switch {
	case r.Ratio != 0:
		return rounded(r.Ratio) + "x", r.Ratio / r.Ours.timesBetter(r.Peer)
	case r.Limit.Unit != "":
		return r.Limit.String(), 1 / r.Ours.timesBetter(r.Limit)
	default:
		return "", -1
	}
}

// table returns the rows as Markdown, worst first.
func table(rows []Row) string {
	slices.SortStableFunc(rows, func(a, b Row) int {
		_, shareA := a.target()
		_, shareB := b.target()
		return cmp.Compare(shareB, shareA)
	})
	var out strings.Builder
	out.WriteString("| Measure | skillhost | Compared with | Ratio | Target | Met |\n|---|--:|---|--:|--:|---|\n")
	for _, row := range rows {
		var peer, ratio, met string
		if row.Peer.Unit != "" {
			peer = row.PeerName + ": " + row.Peer.String()
			ratio = rounded(row.Ours.timesBetter(row.Peer)) + "x"
		}
		target, share := row.target()
		if share > 1 {
			met = "**no**"
		} else if share >= 0 {
			met = "yes"
		}
		fmt.Fprintf(&out, "| %s | %s | %s | %s | %s | %s |\n", row.Name, row.Ours, peer, ratio, target, met)
	}
	return out.String()
}
