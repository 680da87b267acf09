package api

// AuditOptions are what the routes for audit and retention work with.
type AuditOptions struct{}

func (s *Server) auditRoutes() []route {
	return []route{
		{"GET", v1 + "/events/stream", reader, withParams, (*exchange).streamEvents},
		{"GET", v1 + "/events/export", reader, withParams, (*exchange).exportEvents},
	}
}
