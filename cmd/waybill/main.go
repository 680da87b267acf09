// Command waybill runs the Waybill message processor, and talks to a running one.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/waybill/waybill/domain"
)

// The exit codes.
const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx))
}

func execute(ctx context.Context) int {
	cmd, err := rootCommand().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "waybill:", safeLines(err.Error()))
	if _, failed := errors.AsType[*failure](err); failed {
		return exitFailure
	}
	fmt.Fprintf(os.Stderr, "See `%s --help`.\n", cmd.CommandPath())
	return exitUsage
}

// failure is an error of a command that was used rightly. All others are wrong usage.
type failure struct{ error }

// usageError is wrong usage that only a command's own code can see.
type usageError struct{ error }

func wrongUsage(format string, args ...any) error { return &usageError{fmt.Errorf(format, args...)} }

// command makes a command. Its use names the arguments: in capitals, and in brackets if they may be left out.
func command(use, short string, run func(cmd *cobra.Command, args []string) error) *cobra.Command {
	wanted := strings.Fields(use)[1:]
	return &cobra.Command{
		Use: use, Short: short,
		Args: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) > len(wanted) && !strings.HasSuffix(strings.TrimSuffix(use, "]"), "..."):
				return fmt.Errorf("%s is one argument too many", domain.Quote(args[len(wanted)]))
			case len(args) < len(wanted) && !strings.HasPrefix(wanted[len(args)], "["):
				return fmt.Errorf("%s is missing", wanted[len(args)])
			case slices.Contains(args, ""):
				// An unset shell variable would otherwise name another route.
				return fmt.Errorf("%s is empty", wanted[min(slices.Index(args, ""), len(wanted)-1)])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			err := run(cmd, args)
			if _, misused := errors.AsType[*usageError](err); err != nil && !misused {
				return &failure{err}
			}
			return err
		},
	}
}

// group makes a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.ArbitraryArgs, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		var known []string
		for _, sub := range cmd.Commands() {
			known = append(known, sub.Name())
		}
		return fmt.Errorf("there is no command %s; %s", domain.Quote(args[0]), domain.Suggest(args[0], known))
	}}
	cmd.AddCommand(commands...)
	return cmd
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := group("waybill", "Waybill processes business messages in order, records every step, and tells webhooks.")
	root.SilenceErrors, root.SilenceUsage, root.Version = true, true, version()
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	server := &remote{}
	server.addFlags(root)
	section("Run a server:", demoCommand(), initCommand(), checkCommand(), serveCommand())
	section("Talk to one:", server.sendCommand(), server.messagesCommand(), server.queuesCommand(), server.typesCommand(), server.bundlesCommand(),
		server.eventsCommand(), server.catalogCommand(), server.endpointsCommand(), server.activationsCommand(), server.deliveriesCommand(),
		server.outboxesCommand(), server.nodesCommand())
	server.addAuditCommands(root)
	section("Work on a store:", storeCommands()...)
	section("Tools:", listenCommand(), signatureCommand(), tokenCommand(), versionCommand())
	return root
}
