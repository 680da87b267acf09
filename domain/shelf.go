package domain

import (
	"cmp"
	"slices"
)

// Shelf is the messages of a queue that have one type, state and stage. A filter on any of
// these is a choice of shelves, so one index serves them all.
type Shelf struct {
	Type  string `json:"type"`
	State State  `json:"state"`
	Stage Stage  `json:"stage"`
}

// Shelf returns where the message lies, unless it is in the trash.
func (m *Message) Shelf() Shelf { return Shelf{m.Type, m.State, m.Stage} }

// Stock counts the messages on a shelf.
type Stock struct {
	Shelf
	Count int64 `json:"count"`
}

// Shelves are those that hold any message, in order.
type Shelves []Stock

func (s *Shelves) count(shelf Shelf, step int64) {
	i, found := slices.BinarySearchFunc(*s, shelf, func(a Stock, b Shelf) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.State, b.State), cmp.Compare(a.Stage, b.Stage))
	})
	if !found {
		*s = slices.Insert(*s, i, Stock{Shelf: shelf})
	}
	if (*s)[i].Count += step; (*s)[i].Count == 0 {
		*s = slices.Delete(*s, i, i+1)
	}
	if len(*s) == 0 {
		*s = nil
	}
}
