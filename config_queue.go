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
	// StallAfter is how long a message may wait before the queue counts as stalled. The default is
	// 15m, and for a queue that is not continuous a year.
	StallAfter time.Duration `yaml:"stall_after"`
	// Capacity is the most Queued messages. The default is 1,000,000.
	Capacity int `yaml:"capacity"`
	// Search says whether the messages' words are indexed. The default is true.
	Search *bool `yaml:"search"`
	// Schedule is continuous, manual or a cron expression, in UTC unless it begins with CRON_TZ=. The default is continuous.
	Schedule string `yaml:"schedule"`
	// Rate is the most calls of handlers over all nodes, such as 10/s or 600/m. The default is no limit.
	Rate string `yaml:"rate"`
	// ErrorThreshold is how many messages fail in a row before the queue pauses. The default is no limit.
	ErrorThreshold int `yaml:"error_threshold"`
	// CommitPerTransaction gives the messages of one key that were sent in one batch one call, and one outcome.
	CommitPerTransaction bool `yaml:"commit_per_transaction"`
	// RequireReason refuses an operator's change that gives no reason.
	RequireReason bool      `yaml:"require_reason"`
	Retention     Retention `yaml:"retention"`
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

// Job sends a message on a schedule, once for each tick over all nodes. Ticks that pass while no node runs become one.
type Job struct {
	// Schedule is a cron expression, in UTC unless it begins with CRON_TZ=.
	Schedule string `yaml:"schedule"`
	Type     string `yaml:"type"`
	// Content is JSON, XML or other text. The default is {}.
	Content string `yaml:"content,json"`
	Queue   string `yaml:"queue"`
	Key     string `yaml:"key"`
	Version string `yaml:"version"`
	Company string `yaml:"company"`
}
