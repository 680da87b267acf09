package waybill

import "time"

// Queue says how its messages are run.
type Queue struct {
	// Label is for people. The default is the name.
	Label string `yaml:"label"`
	// Tasks is how many bundles run at once over all nodes, from 1 to 1024. The default is 8.
	Tasks int `yaml:"tasks"`
	// NodeTasks is how many of those run on one node. It follows Tasks.
	NodeTasks int `yaml:"node_tasks"`
	// BundleSize is the most messages that a task takes at once. The default is 10.
	BundleSize int `yaml:"bundle_size"`
	// Ordering is key, fifo or unordered. The default is key.
	Ordering string `yaml:"ordering"`
	// Key is the default for the queue's types.
	Key []string `yaml:"key"`
	// OnFailure says what a Failed message does: block its key, let it continue, or pause the queue. The default is block.
	OnFailure string `yaml:"on_failure"`
	Retry     Retry  `yaml:"retry"`
	// Timeout bounds one attempt. The default is 30s.
	Timeout time.Duration `yaml:"timeout"`
	// OnTimeout is retry or fail. The default is retry.
	OnTimeout string `yaml:"on_timeout"`
	// OutageLimit is how long a handler may be down before attempts count. The default is 24h.
	OutageLimit time.Duration `yaml:"outage_limit,zero"`
	// StallAfter is how long a message may wait before the queue counts as stalled. The default is 15m.
	StallAfter time.Duration `yaml:"stall_after"`
	// Capacity is the most Queued messages. The default is 1,000,000.
	Capacity int `yaml:"capacity"`
	// Search says whether the messages' words are indexed. The default is true.
	Search *bool `yaml:"search"`
}

// Retry says how often, and how far apart, a message is attempted.
type Retry struct {
	// Attempts is the number in all. The default is 5.
	Attempts int `yaml:"attempts"`
	// Delay is the first wait, which doubles, with jitter. The default is 1s.
	Delay time.Duration `yaml:"delay,zero"`
	// MaxDelay is the longest wait. The default is 5m.
	MaxDelay time.Duration `yaml:"max_delay,zero"`
}

// Type is a kind of message.
type Type struct {
	// Label is for people. The default is the name.
	Label string `yaml:"label"`
	// Queues are where it may be sent. The first is the default.
	Queues []string `yaml:"queues"`
	// Key lists what makes a message's key: field names, JSON pointers, and the headers
	// $type, $company, $detail, $publisher and $process. The default is the queue's.
	Key []string `yaml:"key"`
	// Dedupe lists, like Key, what makes the idempotency key of a message that has none.
	Dedupe []string `yaml:"dedupe"`
	// Mode is async, or sync if senders wait for the outcome. The default is async.
	Mode string `yaml:"mode"`
	// Active says whether it takes new messages. The default is true.
	Active *bool `yaml:"active"`
	// Transitions narrows what operators may do, such as to Failed>Queued. The default is all.
	Transitions []string `yaml:"transitions"`
	// Handler does the work. Without one, the messages wait for a node that has one.
	Handler Handler `yaml:"handler"`
	// Retry, Timeout and OnTimeout override the queue's.
	Retry     Retry         `yaml:"retry"`
	Timeout   time.Duration `yaml:"timeout"`
	OnTimeout string        `yaml:"on_timeout"`
}
