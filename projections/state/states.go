package state

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
)

// The kinds of state that the code refers to by name.
const (
	queueKind    = "queue"
	typeKind     = "type"
	addressKind  = "address"
	endpointKind = "endpoint"
)

type stateCache struct {
	subscribers stateSet[domain.Subscriber]
	log         stateSet[domain.LogState]
	queues      stateSet[domain.QueueState]
	types       stateSet[domain.TypeState]
	addresses   stateSet[domain.AddressState]
	endpoints   stateSet[domain.EndpointState]
	outboxes    stateSet[domain.OutboxState]
	inboxes     stateSet[domain.InboxState]
	erasures    stateSet[domain.ErasureState]

	touched Touched
	// activations is nil until it is needed, and after any change of an activation. indexedFor are the definitions that it is for.
	activations *domain.ActivationIndex
	indexedFor  *domain.Definitions
}

func newStateCache() *stateCache {
	c := &stateCache{
		subscribers: newSubscriberSet(),
		log:         newLogSet(),
		queues:      newStateSet(queueKind, func(name string) *domain.QueueState { return &domain.QueueState{Name: name} }),
		types:       newStateSet(typeKind, func(name string) *domain.TypeState { return &domain.TypeState{Name: name} }),
		addresses:   newStateSet(addressKind, func(name string) *domain.AddressState { return &domain.AddressState{Name: name} }),
		endpoints:   newStateSet(endpointKind, func(name string) *domain.EndpointState { return &domain.EndpointState{Name: name} }),
		outboxes:    newStateSet("outbox", func(name string) *domain.OutboxState { return &domain.OutboxState{Name: name} }),
		inboxes:     newStateSet("inbox", func(name string) *domain.InboxState { return &domain.InboxState{Name: name} }),
		erasures:    newStateSet(erasureKind, func(string) *domain.ErasureState { return &domain.ErasureState{} }),
		touched:     Touched{Anything: true},
	}
	c.queues.splitter = queueSplitter{}
	c.endpoints.splitter = endpointSplitter{}
	return c
}

func (c *stateCache) each(visit func(anyStateSet) error) error {
	for _, set := range c.sets() {
		if err := visit(set); err != nil {
			return err
		}
	}
	return nil
}

func (c *stateCache) sets() []anyStateSet {
	return []anyStateSet{&c.log, &c.erasures, &c.queues, &c.types, &c.addresses, &c.endpoints, &c.subscribers, &c.outboxes, &c.inboxes}
}

func (s *State) loadStates() error {
	if s.states != nil {
		return nil
	}
	s.states = newStateCache()
	return s.r.Query(loadRows(selectStates+inKeyOrder, nil, func(kind, name string, stored []byte) error {
		return s.states.each(func(set anyStateSet) error { return set.load(kind, name, stored) })
	}))
}

// reloadStates reads again the states that other nodes have changed: those whose streams
// have events, and those that count messages, bundles or deliveries.
func (s *State) reloadStates(peers eventstore.PeerChanges) error {
	c := s.states
	changed := map[string]nameSet{}
	for stream := range peers.Streams {
		kind, name, _ := strings.Cut(stream, "/")
		addName(changed, kind, name)
		c.touched.addStream(stream)
	}
	if len(changed[endpointKind]) > 0 || len(changed[subscriberKind]) > 0 {
		c.activations = nil
	}
	for queue := range peers.Queues {
		addName(changed, queueKind, queue)
		c.touched.addQueue(queue)
	}
	endpoints, err := ReadEndpointChanges(s.r, peers.After, peers.Through)
	if err != nil {
		return err
	}
	for name := range endpoints.Latest {
		addName(changed, endpointKind, name)
	}

	var statements []sqldb.Statement
	for _, set := range c.sets() {
		statements = append(statements, set.reload(s.r, changed)...)
	}
	return s.r.Query(statements...)
}

func (s *State) flushStates() error {
	s.changedEndpoints = slices.Collect(maps.Keys(s.states.endpoints.dirty))
	rows := statesTable.Upserts()
	deleted := statesTable.Deletes()
	err := s.states.each(func(set anyStateSet) error { return set.flush(rows, deleted) })
	if err != nil {
		return err
	}
	s.tx.Write(deleted, rows)
	return nil
}

func (s *State) applyToEndpoint(e *domain.Event, data domain.EndpointEvent) {
	switch data.(type) {
	case *domain.EndpointFailing, *domain.EndpointRecovered, *domain.EndpointThrottled, *domain.EndpointTested,
		*domain.EndpointPaused, *domain.EndpointResumed, *domain.EndpointReplayed:
		// Any reply or subscriber can cause many of these, and they leave the activations alone.
		s.states.endpoints.change(StreamName(e)).Apply(e, data)
	default:
		s.states.endpoints.changePart(StreamName(e), activationsPart).Apply(e, data)
		s.states.activations = nil
	}
}

// Queue returns what the log says about a queue.
func (s *State) Queue(name string) *domain.QueueState { return s.states.queues.get(name) }

// Queues returns every queue that the log knows, by name.
func (s *State) Queues() map[string]*domain.QueueState { return s.states.queues.all() }

// Type returns what the log says about a message type.
func (s *State) Type(name string) *domain.TypeState { return s.states.types.get(name) }

// Endpoint returns what the log says about an endpoint.
func (s *State) Endpoint(name string) *domain.EndpointState { return s.states.endpoints.get(name) }

// Endpoints returns every endpoint that the log knows, deleted ones too, by name.
func (s *State) Endpoints() map[string]*domain.EndpointState { return s.states.endpoints.all() }

// Activations returns the index of all endpoints' activations. source is the store's name as a CloudEvents source.
func (s *State) Activations(defs *domain.Definitions, source string) *domain.ActivationIndex {
	c := s.states
	if c.activations == nil || c.indexedFor != defs {
		c.activations = domain.NewActivationIndex(defs.Directory(source).All(s.Endpoints()), s.Subscribers(), source)
		c.indexedFor = defs
	}
	return c.activations
}

// Outbox returns what the log says about an outbox.
func (s *State) Outbox(name string) *domain.OutboxState { return s.states.outboxes.get(name) }

// StreamName returns what follows the kind in an event's stream.
func StreamName(e *domain.Event) string {
	_, name, _ := strings.Cut(e.Stream, "/")
	return name
}

// ReadEndpoint reads the state of one endpoint for sending to it. The activations may be left out.
func ReadEndpoint(r sqldb.Reader, name string) (*domain.EndpointState, error) {
	endpointState := &domain.EndpointState{Name: name}
	stored, err := sqldb.First(r, sqldb.Value[[]byte], "SELECT state FROM states WHERE kind = 'endpoint' AND name = $1"+sqldb.LatestEra, name)
	if err != nil || stored == nil {
		return endpointState, err
	}
	err = json.Unmarshal(stored, endpointState)
	return endpointState, err
}
