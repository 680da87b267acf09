package main

import "github.com/spf13/cobra"

// storeCommands are those that work on a store's files or database, and not through a server.
func storeCommands() []*cobra.Command { return nil }

// addAuditCommands adds to the groups of the commands that talk to a server.
func (r *remote) addAuditCommands(*cobra.Command) {}
