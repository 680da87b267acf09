package waybill

import "time"

// Never is the retention of messages that are never purged.
const Never time.Duration = -1

// Retention says how long a queue's finished messages are kept after their last change.
type Retention struct {
	// Processed, Canceled and Failed are each [Never] by default.
	Processed time.Duration `yaml:"processed,zero,never"`
	Canceled  time.Duration `yaml:"canceled,zero,never"`
	Failed    time.Duration `yaml:"failed,zero,never"`
	// Trashed takes their place while a message is in the trash. The default is 7 days.
	Trashed time.Duration `yaml:"trashed,zero,never"`
	// Archive says whether a message is written to the archive before it is purged, or erased. The default is true.
	Archive *bool `yaml:"archive"`
}
