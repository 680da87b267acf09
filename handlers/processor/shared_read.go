package processor

import (
	"sync"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
)

// sharedBytes bounds one query for many tasks, so that the first of them does not wait long for it.
const sharedBytes = 512 << 10

// shareReads has the tasks of one commit read their small contents with few queries, and not one each.
func (p *Processor) shareReads(tasks []*task) {
	var ids []domain.BodyID
	var sharing []*task
	size := 0
	for i, t := range tasks {
		if own := t.inputSize(); own <= readAhead {
			for j := range t.messages {
				ids = append(ids, t.messages[j].Input().Body)
			}
			sharing, size = append(sharing, t), size+own
		}
		if size < sharedBytes && i < len(tasks)-1 {
			continue
		}
		wanted := ids
		read := sync.OnceValue(func() map[domain.BodyID][]byte {
			// After an error each task reads for itself, and deals with it.
			bodies, _ := eventstore.Bodies(p.Store.Reader(p.cutOff), wanted...)
			return bodies
		})
		for _, t := range sharing {
			t.shared = read
		}
		ids, sharing, size = nil, nil, 0
	}
}

func (t *task) inputSize() (size int) {
	for i := range t.messages {
		size += t.messages[i].Input().Size
	}
	return size
}

// takeShare keeps only the task's own contents, and those only if all are there.
func (t *task) takeShare() {
	if t.shared == nil {
		return
	}
	all, own := t.shared(), make(map[domain.BodyID][]byte, len(t.messages))
	t.shared = nil
	for i := range t.messages {
		id := t.messages[i].Input().Body
		content, found := all[id]
		if own[id] = content; !found {
			return
		}
	}
	t.contents = own
}
