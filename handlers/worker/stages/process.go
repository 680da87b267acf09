package stages

import (
	"context"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/schemas/contract"
)

// process makes one call for each batch of consecutive messages that share a handler: as a rule, one call for all.
func (r *Runner) process(ctx context.Context, work *Work) []Result {
	const stage = domain.ProcessStage
	results := make([]Result, 0, len(work.Messages))
	for len(results) < len(work.Messages) {
		batch := r.sameHandlerPrefix(work.Messages[len(results):])
		timeout := r.Definitions.Policy(batch[0].Queue, batch[0].Type, stage).Timeout
		reply := r.callWithTimeout(ctx, work, string(stage), batch, timeout, func(ctx context.Context) domain.Reply {
			return r.callHandler(ctx, work, batch)
		})
		results = r.addResults(results, work, batch, &reply)
	}
	return results
}

// addResults appends the results of a batch to those before it. If one has failed, it returns a failure for every message of the work.
func (r *Runner) addResults(results []Result, work *Work, batch []*domain.Message, reply *timedReply) []Result {
	const stage = domain.ProcessStage
	start := len(results)
	if reply.Verdict != domain.Succeeded {
		// A handler that tells the messages apart stops at the one that fails.
		failed := max(len(reply.Each)-1, 0)
		return r.failAll(work, stage, start+failed, reply.forMessage(failed))
	}

	for i, m := range batch {
		part := reply.forMessage(i)
		hasOwnResult := i == 0 || reply.Each != nil
		result, err := r.processedResult(work, m, part, hasOwnResult)
		if err != nil {
			return r.failAll(work, stage, start+i, part.asRejected(err))
		}
		results = append(results, result)
	}
	return results
}

// sameHandlerPrefix returns the leading messages that have the first one's handler.
func (r *Runner) sameHandlerPrefix(messages []*domain.Message) []*domain.Message {
	handlerID := r.Definitions.Type(messages[0].Type).Pipeline.HandlerID
	for i := 1; i < len(messages); i++ {
		if r.Definitions.Type(messages[i].Type).Pipeline.HandlerID != handlerID {
			return messages[:i]
		}
	}
	return messages
}

// processedResult is successResult, and also checks a message's own result against its type's response schema.
func (r *Runner) processedResult(work *Work, m *domain.Message, reply timedReply, hasOwnResult bool) (Result, error) {
	result, err := r.successResult(work, m, domain.ProcessStage, reply)
	if err != nil {
		return Result{}, err
	}
	if !hasOwnResult {
		return result, nil
	}
	body := contract.Body{Data: reply.Result, Type: reply.ResultType}
	if err := r.checkResult(work, m, body); err != nil {
		return Result{}, err
	}
	return result, nil
}

// callHandler calls the handler that the messages share.
func (r *Runner) callHandler(ctx context.Context, work *Work, messages []*domain.Message) domain.Reply {
	handler := r.Definitions.Type(messages[0].Type).Pipeline.Handler
	if handler == nil {
		work.releaseUnusedParse()
		return transformedAsResults(work, messages)
	}

	calls := make([]*domain.Call, len(messages))
	for i, m := range messages {
		call, err := r.handlerCall(ctx, work, m)
		if err != nil {
			reply := errorReply(domain.Unprocessable, err.Error())
			// The length of Each says which message has failed.
			reply.Each = make([]domain.Reply, i+1)
			return reply
		}
		call.Callback = work.Callback
		calls[i] = call
	}

	if !r.Definitions.Queue(messages[0].Queue).PerTransaction {
		return r.handle(ctx, work, handler, calls[0])
	}
	batch := *calls[0]
	batch.Unit = calls
	return r.handle(ctx, work, handler, &batch)
}

// transformedAsResults is the reply for a type that only transforms: the transform's output is its result.
func transformedAsResults(work *Work, messages []*domain.Message) domain.Reply {
	var reply domain.Reply
	for _, m := range messages {
		output := domain.Output{Result: work.Bodies[m.Transformed.Body], ResultType: m.Transformed.Type}
		reply.Each = append(reply.Each, domain.Reply{Output: output})
	}
	return reply
}

func (r *Runner) handlerCall(ctx context.Context, work *Work, m *domain.Message) (*domain.Call, error) {
	body, err := r.preparedContent(ctx, work, m)
	if err != nil {
		return nil, err
	}
	return r.newCall(work, m, body)
}
