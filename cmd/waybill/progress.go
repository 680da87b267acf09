package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress shows the steps of a long command: as a bar on a terminal, and else as a line now and then.
type progress struct {
	step    string
	bar     *progressbar.ProgressBar
	shownAt time.Time
}

func (p *progress) show(step string, done, total int64) {
	if step != p.step {
		p.end()
		if p.step, p.shownAt = step, (time.Time{}); term.IsTerminal(int(os.Stderr.Fd())) && total > 0 {
			p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(step),
				progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(100*time.Millisecond))
		}
	}
	if p.bar != nil {
		_ = p.bar.Set64(done) // a bar that cannot be drawn stops no work
	} else if done == total || time.Since(p.shownAt) > 2*time.Second {
		fmt.Fprintf(os.Stderr, "%s: %d of %d\n", step, done, total)
		p.shownAt = time.Now()
	}
}

func (p *progress) end() {
	if p.bar != nil {
		_ = p.bar.Clear() // as above
		p.bar = nil
	}
}
