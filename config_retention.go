package waybill

// Retention says how long a queue's finished messages are kept.
type Retention struct{}
