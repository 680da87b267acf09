package waybill

import "time"

// Type is a kind of message. Its content is changed in this order: Aliases, Validate, (the key is taken,)
// the version's Upgrade, Transform, Exclude, Uppercase. The bytes as sent always stay.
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
	// CorrectionURL is where its messages are corrected, if not in the console. {id} and {key} are filled in.
	CorrectionURL string `yaml:"correction_url"`

	// Schema is a JSON Schema, or the path of one in Dir. With neither it nor Versions the type takes anything.
	Schema   string             `yaml:"schema,json"`
	Versions map[string]Version `yaml:"versions"`
	// DefaultVersion is that of a message which names none. It is required if there are several.
	DefaultVersion string `yaml:"default_version"`
	// Validate is strict, or truncate to cut strings that are too long. The default is strict.
	Validate string `yaml:"validate"`
	// Aliases gives our name for each outside name of a field or record.
	Aliases map[string]string `yaml:"aliases"`
	// Exclude drops fields, and Uppercase folds their text. Both take names, at any depth, and JSON pointers.
	Exclude   []string `yaml:"exclude"`
	Uppercase []string `yaml:"uppercase"`
	// ResponseSchema is, like Schema, what the handler's result has to match.
	ResponseSchema string `yaml:"response_schema,json"`
	// Nonrepudiation takes only signed messages, answers with a receipt, and signs what is sent on.
	Nonrepudiation bool `yaml:"nonrepudiation"`
	// Signers narrows whose signatures count. The default is all of the config's.
	Signers []string `yaml:"signers"`

	// Transform comes before the handler, and its output takes the content's place.
	Transform *Transform `yaml:"transform"`
	// Handler does the work. A type that has none of the three waits for a node that has.
	Handler Handler `yaml:"handler"`
	// Addresses come after the handler. A message can choose others.
	Addresses []string `yaml:"addresses"`
	// OnCancel runs, as a follow-up message with the same content and key, when a message is canceled.
	OnCancel Handler `yaml:"on_cancel"`
	// Retry, Timeout and OnTimeout override the queue's.
	Retry     Retry         `yaml:"retry"`
	Timeout   time.Duration `yaml:"timeout"`
	OnTimeout string        `yaml:"on_timeout"`

	// Accept refuses a new message by returning an error, whose text the sender is told.
	Accept func(*Incoming) error `yaml:"-"`
	// KeyOf gives the key of a message whose sender gave none, in the place of Key.
	KeyOf func(*Incoming) (string, error) `yaml:"-"`
}

// Version is one shape in which a type's content may come.
type Version struct {
	// Schema is a JSON Schema, or the path of one in Dir.
	Schema string `yaml:"schema,json"`
	// Upgrade is a jq program that gives the content the shape that the handler expects.
	Upgrade string `yaml:"upgrade"`
}

// Transform is a handler whose result takes the content's place.
type Transform struct {
	Handler `yaml:",inline"`
	// Retry and Timeout override the type's.
	Retry   Retry         `yaml:"retry"`
	Timeout time.Duration `yaml:"timeout"`
}

// Incoming is a message at the door, after its content has been checked.
type Incoming struct {
	Queue, Type string
	// Key is empty in KeyOf.
	Key                                 string
	Content                             []byte
	ContentType                         string
	Version, Detail, Publisher, Process string
	Source, Destination                 Party
}
