package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/attest"
	"github.com/proof-of-teeth/teeth/reports/formats"
	"github.com/proof-of-teeth/teeth/reports/terminal"
)

const defaultFolder = "teeth-report"

// output is where a command's evidence and reports go.
type output struct {
	cmd          *cobra.Command
	dir, keyFile string
	signer       *attest.Signer
}

func addOutputFlags(cmd *cobra.Command, dir string) *output {
	o := &output{cmd: cmd}
	cmd.Flags().StringVar(&o.dir, "out", dir, "the `folder` for evidence.json and the other reports")
	cmd.Flags().StringVar(&o.keyFile, "sign", "", "sign the in-toto statement with the private key in this `file`")
	return o
}

// begin takes an earlier run's reports away.
func (o *output) begin(pending *reports.Evidence) (err error) {
	if o.signer, err = attest.NewSigner(o.keyFile); err != nil {
		return err
	}
	if err := formats.Save(o.cmd.Context(), pending, o.dir, nil); err != nil {
		return fmt.Errorf("cannot write the evidence: %w\n  name a folder that can be written with --out", err)
	}
	return nil
}

// end writes the evidence and shows it. A pass that cannot be written down is none.
func (o *output) end(evidence *reports.Evidence) error {
	failure := formats.Save(context.WithoutCancel(o.cmd.Context()), evidence, o.dir, o.signer)
	if failure != nil {
		evidence.Result = reports.Worst(evidence.Result, reports.Incomplete)
		evidence.Reason = fmt.Sprintf("cannot write the evidence: %v", failure)
	}
	w := o.cmd.OutOrStdout()
	if err := show(w, func() error { return terminal.Write(w, evidence) }); err == nil && failure == nil {
		_, _ = fmt.Fprintf(w, "%-10s %s, with report.html beside it\n", "evidence", terminal.Plain(filepath.Join(o.dir, reports.EvidenceFile)))
	}
	if onGitHub() {
		_ = formats.WriteAnnotations(w, evidence) // the exit code tells all the same
	}
	return ended(evidence.Result)
}

func onGitHub() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// show prints what holds a user's text.
func show(w io.Writer, write func() error) error {
	if onGitHub() {
		return formats.Muted(w, write)
	}
	return write()
}
