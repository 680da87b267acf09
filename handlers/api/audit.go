package api

// AuditOptions are what the routes for audit and retention work with.
type AuditOptions struct{}

func (s *Server) auditRoutes() []route { return nil }
