package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/waybill/waybill"
	"github.com/waybill/waybill/cmd/waybill/configfile"
	"github.com/waybill/waybill/domain"
)

// local is the flags of the commands that read the config file.
type local struct {
	config, store string
	// listen is only serve's.
	listen string
}

func (l *local) addFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVarP(&l.config, "config", "c", "waybill.yaml", "the config file")
	cmd.Flags().StringVar(&l.store, "store", "", "a SQLite path or a postgres:// URL, in place of the config's")
	return cmd
}

func (l *local) load() (*configfile.File, error) {
	file, err := configfile.Load(l.config)
	if err != nil || l.store == "" {
		return file, err
	}
	// A path on the command line is relative to where the user is, and not to the file.
	if file.Config.Store = l.store; !strings.Contains(l.store, "://") {
		file.Config.Store, err = filepath.Abs(l.store)
	}
	return file, err
}

// locate says where a fault in the config is: in the file, or in a flag that stands for one of its fields.
func (l *local) locate(file *configfile.File, err error) error {
	if fault, is := errors.AsType[*waybill.ConfigError](err); is {
		if field := strings.Join(fault.Path, "."); field == "store" && l.store != "" || field == "listen" && l.listen != "" {
			return fmt.Errorf("--%w", fault)
		}
	}
	return file.Locate(err)
}

func serveCommand() *cobra.Command {
	var flags local
	var logFormat, logLevel string
	cmd := command("serve", "Accept, process and deliver messages until stopped", func(cmd *cobra.Command, _ []string) error {
		logger, err := newLogger(logFormat, logLevel)
		if err != nil {
			return err
		}
		file, err := flags.load()
		if err != nil {
			return err
		}
		file.Config.Listen, file.Config.Logger = cmp.Or(flags.listen, file.Config.Listen), logger
		node, err := waybill.New(cmd.Context(), file.Config)
		if err != nil {
			return flags.locate(file, err)
		}
		defer context.AfterFunc(cmd.Context(), func() {
			logger.Info("Waybill is stopping; running attempts may finish, unless a second signal comes")
		})()
		err = cmp.Or(flags.locate(file, node.ListenAndServe(cmd.Context())), node.Close())
		if err == nil {
			logger.Info("Waybill has stopped")
		}
		return err
	})
	cmd.Flags().StringVar(&flags.listen, "listen", "", "the address to listen on, in place of the config's")
	cmd.Flags().StringVar(&logFormat, "log-format", "text", "text or json")
	cmd.Flags().StringVar(&logLevel, "log-level", "info", "debug, info, warn or error")
	return flags.addFlags(cmd)
}

func newLogger(format, levelName string) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(levelName)) != nil {
		return nil, wrongUsage("--log-level: %s is not one of debug, info, warn, error", domain.Quote(levelName))
	}
	switch options := (&slog.HandlerOptions{Level: level}); format {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
	}
	return nil, wrongUsage("--log-format: %s is neither text nor json", domain.Quote(format))
}

func checkCommand() *cobra.Command {
	var flags local
	return flags.addFlags(command("check", "Check the config, and that it strands no message in its store", func(cmd *cobra.Command, _ []string) error {
		file, err := flags.load()
		if err != nil {
			return err
		}
		warnings, err := waybill.Check(cmd.Context(), file.Config)
		for _, warning := range warnings {
			fmt.Fprintln(os.Stderr, "warning:", safe(warning))
		}
		if err != nil {
			return flags.locate(file, err)
		}
		fmt.Printf("%s is valid: %s, %s, %s.\n", flags.config,
			count(len(file.Config.Queues), "queue"), count(len(file.Config.Types), "type"), count(len(file.Config.Endpoints), "endpoint"))
		return nil
	}))
}
