package api

func (s *Server) nodeRoutes() []route {
	return []route{{"GET", v1 + "/nodes", admin, withParams, (*exchange).listNodes}}
}

func (x *exchange) listNodes() error {
	nodes, err := x.Queries.Nodes(x.ctx)
	return answerPage(x, nodes, err)
}
