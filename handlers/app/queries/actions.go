package queries

import (
	"maps"
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/handlers/app/commands"
	"github.com/waybill/waybill/notify"
)

// This file says what a caller may do now with a message, queue, type, endpoint or delivery.
// It leaves out what would be refused, and what could have no effect.

// allowed returns the actions whose condition holds, in alphabetical order.
func allowed(conditions map[string]bool) []string {
	maps.DeleteFunc(conditions, func(_ string, holds bool) bool { return !holds })
	return orEmpty(slices.Sorted(maps.Keys(conditions)))
}

// messageActions is cheap enough for a list, and so does not look at the message's key.
func (s *snapshot) messageActions(m *domain.Message) []domain.Action {
	def := s.defs.Type(m.Type)
	return slices.DeleteFunc(s.defs.Transitions(m.Type).Allowed(m), func(action domain.Action) bool {
		switch action {
		case domain.ProcessAction, domain.QueueAction:
			return m.WhyUnprocessable(m.Stage, true, s.head.Now) != ""
		case domain.ReplayAction:
			return def == nil || !s.view.Type(m.Type).IsActive(def.Type)
		case domain.EditAction:
			return def == nil
		default:
			return false
		}
	})
}

// addConditions adds what an operator has to know before acting on a message.
func (s *snapshot) addConditions(caller *domain.Caller, m *domain.Message, detail *MessageDetail) (err error) {
	detail.ETag = m.CurrentVersion().ETag()
	if at := slices.Index(detail.Actions, domain.ProcessAction); at >= 0 {
		_, _, err := commands.CheckForce(s.defs, s.view, commands.Audit{Caller: caller, Reason: "a check"}, m.ID)
		if domain.AsError(err) != nil {
			detail.Actions = slices.Delete(detail.Actions, at, at+1)
		} else if err != nil {
			return err
		}
	}
	if m.State == domain.Canceled {
		detail.NotBefore, err = s.remainingSchedule(m)
	}
	return err
}

// remainingSchedule returns the not_before that a message was last queued with, if that is still to come.
func (s *snapshot) remainingSchedule(m *domain.Message) (notBefore domain.Time, _ error) {
	queuedAt := max(m.Seq, m.ReopenedAt)
	records, err := eventstore.RecordsBetween(s.reader, queuedAt, queuedAt+1)
	if err != nil {
		return 0, err
	}
	for _, record := range records {
		e, err := record.Decode()
		if err != nil {
			continue
		}
		switch data := e.Data.(type) {
		case *domain.MessageQueued:
			notBefore = data.NotBefore
		case *domain.MessageRequeued:
			notBefore = data.NotBefore
		}
	}
	if notBefore <= s.head.Now {
		return 0, nil
	}
	return notBefore, nil
}

func queueActions(caller *domain.Caller, queue *domain.QueueState) []string {
	if !caller.May(domain.Operate, queue.Name) {
		return []string{}
	}
	return allowed(map[string]bool{"pause": !queue.Paused, "resume": queue.Paused, "run": !queue.Paused, "change": true, "reset": queue.Tasks != 0})
}

// typeActions leaves an internal type alone: nobody sends it, so its settings have no effect.
func typeActions(caller *domain.Caller, t *Type) []string {
	tunable := caller.Admin && !t.Internal
	maySend := slices.ContainsFunc(t.Queues, func(queue string) bool { return caller.May(domain.Send, queue) })
	return allowed(map[string]bool{
		"send": maySend && t.Active && !t.Internal, "activate": tunable && !t.Active, "deactivate": tunable && t.Active, "change": tunable,
		"reset": caller.Admin && t.Overrides != domain.TypeOverrides{},
	})
}

// endpointActions needs no caller, since all who can see an endpoint manage it.
func (s *snapshot) endpointActions(e *domain.Endpoint, endpointState *domain.EndpointState) ([]string, error) {
	mayResend, err := notify.MayResendFailed(s.view, endpointState)
	if err != nil {
		return nil, err
	}
	editable := e.CheckEditable() == nil
	pending := endpointState.Counts.Pending > 0
	throttled := endpointState.CheckNotThrottled(s.head.Now) != nil
	return allowed(map[string]bool{
		"pause": !endpointState.Held(), "resume": endpointState.Held() || throttled, "test": !throttled,
		"retry":        pending && e.Kind != domain.PullEndpoint && endpointState.CheckSending(s.head.Now) == nil,
		"fail-pending": pending, "resend-failed": mayResend, "replay": len(e.Activations) > 0,
		"change": editable, "delete": editable, "activate": editable, "rotate-secret": editable && e.Kind.TakesMode(),
	}), nil
}

// addDeliveryConditions is for a caller who can see the delivery. A subscriber sees only its own.
func (s *snapshot) addDeliveryConditions(caller *domain.Caller, d *domain.Delivery, shown *Delivery) {
	shown.ETag = d.Version().ETag()
	operates := caller.Subscriber != nil || caller.May(domain.Operate, d.Queue)
	shown.Actions = allowed(map[string]bool{"resend": operates && s.queries.Hub.CheckResend(s.view, d) == nil})
}
