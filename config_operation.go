package waybill

import "time"

// Outbox is a table of an application's PostgreSQL, to which it adds messages within its own transactions.
type Outbox struct {
	// URL is the application's database. The default is the store.
	URL string `yaml:"url,secret"`
	// Topic is watermill-sql's, whose table is watermill_TOPIC. The default is the outbox's name.
	Topic string `yaml:"topic"`
	// Table names the table in the topic's place, with its schema before a dot if need be.
	Table string `yaml:"table"`
	// Type and Queue are for rows that name none.
	Type  string `yaml:"type"`
	Queue string `yaml:"queue"`
	// Poll is the wait after finding no row. The default is 200ms.
	Poll time.Duration `yaml:"poll"`
}

// Tracing sends OpenTelemetry spans to a collector. Without it, a sender's traceparent is still passed on.
type Tracing struct {
	// URL is the collector's for OTLP over HTTP, such as http://127.0.0.1:4318.
	URL     string            `yaml:"url"`
	Headers map[string]string `yaml:"headers,secret"`
	// Service is the service.name. The default is waybill.
	Service string `yaml:"service"`
	// SampleOneIn thins out the traces that begin here; a sender's own choice is followed. The default is 1.
	SampleOneIn int `yaml:"sample_one_in"`
}
