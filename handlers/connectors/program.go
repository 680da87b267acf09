package connectors

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/notify/transport"
)

// Program is Exec for a handler: it also takes batches, and follow-ups.
type Program struct{ *Exec }

// Handle implements Handler.
func (p Program) Handle(ctx context.Context, call *Call) Reply {
	// The folder is this user's alone, so nobody else can slip follow-ups in.
	dir, err := os.MkdirTemp("", "waybill-emit-")
	if err != nil {
		return Reply{Verdict: domain.Errored, Output: domain.Output{Error: "the program cannot be started: " + err.Error()}}
	}
	defer os.RemoveAll(dir)
	program, input, emitted := *p.Exec, *call, filepath.Join(dir, "emit.jsonl")
	program.Env = append(slices.Clone(program.Env), "WAYBILL_EMIT="+emitted, "TRACEPARENT="+transport.Traceparent(ctx))
	if call.Batch != nil {
		lines, err := call.joinBatch("\n")
		if err != nil {
			return unsendable(err)
		}
		input.Content, input.ContentType, input.Signature = slices.Concat(lines, []byte("\n")), "application/jsonl", ""
	}
	program.Env = append(program.Env, "WAYBILL_SIGNATURE="+input.Signature)
	reply := program.Handle(ctx, &input)
	if reply.Verdict == domain.Succeeded {
		reply.readEmitted(emitted, p.ResultLimit)
	}
	return reply
}
