package main

import (
	"fmt"
	"slices"
)

// entrant is a trial, and the least that Waybill's figure should be of its own. A negative bound is the most.
type entrant struct {
	name  string
	trial trial
	bound float64
}

func (b *bench) compare() {
	work := func(system string, count, batch int) trial {
		return trial{Kind: "throughput", System: system, Count: count, Batch: batch}
	}
	// A slower system gets fewer messages, so that each trial lasts some seconds.
	for _, row := range []struct {
		database, how string
		batch, count  int
		peers         []entrant
	}{
		{"SQLite", "batches of 500", 500, 100_000, []entrant{{"River", work("River", 10_000, 500), 9}}},
		{"SQLite", "64 senders of single messages", 1, 50_000, []entrant{{"River", work("River", 5000, 1), 10}}},
		{"PostgreSQL", "batches of 500", 500, 100_000, []entrant{{"River", work("River", 100_000, 500), 1.2}}},
		{"PostgreSQL", "64 senders of single messages", 1, 50_000, []entrant{{"River", work("River", 15_000, 1), 3}, {"watermill-sql", work("watermill-sql", 40_000, 1), 1}}},
	} {
		own := work("Waybill", row.count, row.batch)
		searching := own
		searching.Search = true
		b.race(row.database, row.how, "/s", own, append(row.peers, entrant{"Waybill with search", searching, 0.6}))
	}
	for _, database := range []string{"SQLite", "PostgreSQL"} {
		b.race(database, "idle, send to handler", " ms", trial{Kind: "latency", System: "Waybill", Count: 100},
			[]entrant{{"River", trial{Kind: "latency", System: "River", Count: 100}, -1}})
	}
	b.race("SQLite", "whole way over HTTP", "/s", trial{Kind: "whole way", System: "Waybill", Count: 20_000, Batch: 1},
		[]entrant{{"bare HTTP, three requests each", trial{Kind: "bare HTTP", Count: 40_000}, 0.25}})
}

// race runs Waybill and the others in turn, round after round, and prints medians and ratios.
func (b *bench) race(database, how, unit string, own trial, others []entrant) {
	if !b.wants(database + ", " + how) {
		return
	}
	entrants := slices.Concat([]entrant{{name: "Waybill", trial: own}}, others)
	results := make([][]float64, len(entrants))
	for range *rounds {
		for i, e := range entrants {
			results[i] = append(results[i], b.onEmpty(database, e.trial)["figure"])
		}
	}
	fmt.Printf("%s, %s\n", database, how)
	for i, e := range entrants {
		fmt.Printf("  %-32s %9.1f%s  of %.1f\n", e.name, median(results[i]), unit, results[i])
	}
	for i, e := range others {
		if ratio := median(results[0]) / median(results[i+1]); e.trial.Search {
			b.report("with search ÷ without", 1/ratio, "×", e.bound)
		} else {
			b.report("Waybill ÷ "+e.name, ratio, "×", e.bound)
		}
	}
	fmt.Println()
}
