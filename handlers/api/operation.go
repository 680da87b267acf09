package api

// OperationOptions are what the routes for metrics and outboxes work with.
type OperationOptions struct{}
