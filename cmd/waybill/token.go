package main

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	"github.com/spf13/cobra"
)

func tokenCommand() *cobra.Command {
	return command("token", "Make a token for a caller, and its digest for the config", func(*cobra.Command, []string) error {
		token := "wb_" + rand.Text() + rand.Text()
		fmt.Printf("token: %s\ntoken_sha256: %x\n", token, sha256.Sum256([]byte(token)))
		return nil
	})
}
