package sqldb

// courier runs a transaction's large writes, one after another, while its caller makes the next ones.
type courier struct {
	// last is closed when all that was dispatched is done.
	last chan struct{}
}

// busy reports whether anything has been dispatched since the last wait.
func (c *courier) busy() bool { return c.last != nil }

func (c *courier) dispatch(write func()) {
	before, done := *c, make(chan struct{})
	c.last = done
	go func() {
		defer close(done)
		before.wait()
		write()
	}()
}

func (c *courier) wait() {
	if c.busy() {
		<-c.last
		c.last = nil
	}
}
