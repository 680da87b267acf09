package waybill

import "time"

// Address is a place that messages are sent on to. Set one of HTTP, File, Mail and Queue.
type Address struct {
	// Role is destination, which gets the content, or response, which is told the final outcome. The default is destination.
	Role  string        `yaml:"role"`
	HTTP  *Target       `yaml:"http"`
	File  *FileAddress  `yaml:"file"`
	Mail  *MailAddress  `yaml:"mail"`
	Queue *QueueAddress `yaml:"queue"`
	// Transform makes what this address gets of the content.
	Transform Handler `yaml:"transform"`
	// Envelope is none, cloudevent, soap or soap12. The default is none.
	Envelope string `yaml:"envelope"`
	// Encoding is a character set such as windows-1252, or base64. By default the bytes stay as they are.
	Encoding string `yaml:"encoding"`
	// Sender and Receiver are shown with each line. They follow the connector.
	Sender   string `yaml:"sender"`
	Receiver string `yaml:"receiver"`
	// ExpiresAfter is how long after a message was accepted it may still be sent here. The default is no limit.
	ExpiresAfter time.Duration `yaml:"expires_after"`
	// Retry, Timeout and OutageLimit override the type's and the queue's.
	Retry       Retry         `yaml:"retry"`
	Timeout     time.Duration `yaml:"timeout"`
	OutageLimit time.Duration `yaml:"outage_limit,zero"`
}

// FileAddress writes a file for each message.
type FileAddress struct {
	Dir string `yaml:"dir"`
	// Name may have folders, and {id}, {revision}, {queue}, {type}, {key}, {company}, {detail}, {date} and {ext}.
	// The default is {id}.{ext}.
	Name string `yaml:"name"`
}

// MailAddress sends a mail for each message.
type MailAddress struct {
	Mailbox `yaml:",inline"`
	// Subject takes the placeholders of a file's name. The default is "{type} {key}".
	Subject string `yaml:"subject"`
	// Attach has even text go as an attachment.
	Attach bool `yaml:"attach"`
}

// Mailbox is an SMTP server, and whom to write to through it.
type Mailbox struct {
	Host string `yaml:"host"`
	// Port follows TLS: 587, 465 or 25.
	Port int `yaml:"port"`
	// TLS is starttls, which is then required; tls, from the first byte; or none. The default is starttls.
	TLS      string   `yaml:"tls"`
	Username string   `yaml:"username"`
	Password string   `yaml:"password,secret"`
	From     string   `yaml:"from"`
	To       []string `yaml:"to"`
	// CAFile holds authorities to trust beside the system's, in PEM.
	CAFile string `yaml:"ca_file"`
}

// QueueAddress sends a linked message to a queue of the same store.
type QueueAddress struct {
	Name string `yaml:"name"`
	// Type is the new message's.
	Type string `yaml:"type"`
}
