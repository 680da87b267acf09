// Package domain holds the rules of messages, queues, types, bundles, retries,
// endpoints and deliveries. Its functions are pure: state, a command and a time
// go in, and the facts to record come out.
//
// It is internal to Waybill.
package domain
