package api

func (s *Server) nodeRoutes() []route { return nil }
