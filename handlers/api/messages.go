package api

import (
	"net/http"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/commands"
	"github.com/waybill/waybill/handlers/queries"
)

func (x *exchange) listMessages() error {
	return x.answer(x.Queries.Messages(x.ctx, x.caller, x.params))
}

func (x *exchange) showMessage() error {
	asOf := x.params.Moment("as_of")
	if err := x.params.Err(); err != nil {
		return err
	}
	return x.answer(x.Queries.Message(x.ctx, x.caller, x.messageID(), asOf))
}

func (x *exchange) showContent() error {
	return x.download(x.Queries.Body(x.ctx, x.caller, x.messageID(), x.params))
}

func (x *exchange) showLog() error {
	return x.answer(x.Queries.Log(x.ctx, x.caller, x.messageID(), x.params))
}

func (x *exchange) listBundles() error { return x.answer(x.Queries.Bundles(x.ctx, x.caller, x.params)) }

func (x *exchange) showBundle() error {
	return x.answer(x.Queries.Bundle(x.ctx, x.caller, x.part("id")))
}

func act(action domain.Action) func(*exchange) error {
	return func(x *exchange) error {
		order, err := x.order(&reasoned{})
		if err != nil {
			return err
		}
		return x.answerAfter(x.Commands.Act(x.ctx, order, action, x.messageID()))
	}
}

func (x *exchange) process() error {
	order, err := x.order(&reasoned{})
	if err != nil {
		return err
	}
	return x.answerAfter(x.Processor.Process(x.ctx, order, x.messageID()))
}

// answerAfter shows the message as an action left it, though a fast task may have moved it on since.
func (x *exchange) answerAfter(position int64, err error) error {
	if err != nil {
		return err
	}
	return x.answer(x.Queries.MessageAfter(x.ctx, x.caller, x.messageID(), position))
}

func (x *exchange) edit() error {
	correction, resend := queries.Body{Type: x.r.Header.Get("Content-Type")}, x.params.Bool("resend")
	order, err := commands.NewOrder(x.caller, x.params.Text("reason"))
	if err != nil {
		return err
	}
	if err := x.params.Err(); err != nil {
		return err
	}
	if correction.Data, err = x.readContent(); err != nil {
		return err
	} else if len(correction.Data) == 0 {
		return domain.Refuse(domain.Invalid, "missing_field", "the request has no body; send the new content as the body")
	}
	id, err := x.Commands.Edit(x.ctx, order, x.messageID(), correction, resend)
	if err != nil {
		return err
	}
	return x.answer(x.Queries.Message(x.ctx, x.caller, id, queries.Moment{}))
}

// signingKey serves the public key that checks receipts and outgoing signatures.
func (x *exchange) signingKey() error {
	if x.Commands.Key == nil {
		return domain.Refuse(domain.NotFound, "key_not_found", "no type is marked nonrepudiation, so this server signs nothing")
	}
	return x.write(http.StatusOK, "application/x-pem-file", x.Commands.Key.PublicPEM())
}
