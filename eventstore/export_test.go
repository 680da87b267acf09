package eventstore

// Waiting returns the number of commands that are in line.
func (w *Writer[V]) Waiting() int { return len(w.requests) }
