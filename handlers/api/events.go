package api

func (x *exchange) listEvents() error { return x.answer(x.Queries.Events(x.ctx, x.caller, x.params)) }

func (x *exchange) listProjections() error {
	views, err := x.Queries.Projections(x.ctx)
	return answerPage(x, views, err)
}
