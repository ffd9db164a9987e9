// Command teeth proves that Kubernetes policies bite.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/terminal"
	"github.com/proof-of-teeth/teeth/suites"
)

const exitBadInput = 2

var exitCodes = map[reports.Result]int{reports.Pass: 0, reports.Fail: 1, reports.Toothless: 3, reports.Incomplete: 4}

// ended is the result of a command that has already said all there is to say.
type ended reports.Result

func (e ended) Error() string { return string(e) }

func main() { os.Exit(run()) }

func run() int {
	// The clients' own logs repeat errors that the report gives in context.
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	root := &cobra.Command{
		Use:           "teeth",
		Short:         "Prove that Kubernetes policies bite",
		Long:          "teeth judges a table of cases on a real, disposable cluster, then removes and\nweakens each rule and demands that a verdict flips.",
		Version:       suites.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\n  `%s --help` lists the flags", err, cmd.CommandPath())
	})
	root.AddCommand(initCommand(), runCommand(), checkCommand(), certifyCommand(), probeImageCommand(), suggestCommand(), importCommand(), exportCommand(),
		listCommand(), mutantsCommand(), reportCommand(), mergeCommand(), diffCommand(), verifyCommand(), doctorCommand(), schemaCommand(), versionCommand())

	err := root.ExecuteContext(ctx)
	if result := new(ended); errors.As(err, result) {
		return exitCodes[reports.Result(*result)]
	}
	if err != nil {
		_ = show(os.Stderr, func() error {
			_, err := fmt.Fprintln(os.Stderr, terminal.Plain(err.Error()))
			return err
		})
		return exitBadInput
	}
	return 0
}
