package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proof-of-teeth/teeth/fixtures"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/attest"
	"github.com/proof-of-teeth/teeth/reports/compare"
	"github.com/proof-of-teeth/teeth/reports/formats"
	"github.com/proof-of-teeth/teeth/reports/terminal"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [EVIDENCE]",
		Short: "Draw the reports again from the evidence",
		Long: `Draw the reports again from a report folder or an evidence.json. With --format, print
one and write none. The exit code is 0 whatever the run's result was.`,
		Args: cobra.MaximumNArgs(1),
	}
	var names []string
	for _, f := range formats.All {
		names = append(names, f.Name)
	}
	out := addOutputFlags(cmd, "")
	format := cmd.Flags().String("format", "", "print only this one: "+strings.Join(names, ", "))
	complete(cmd, "format", names...)
	cmd.AddCommand(mergeCommand(), diffCommand(), verifyCommand())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		from := append(args, defaultFolder)[0]
		evidence, err := reports.Read(from)
		if err != nil {
			return err
		}
		if i := slices.Index(names, *format); i >= 0 {
			return formats.All[i].Write(cmd.OutOrStdout(), evidence)
		} else if *format != "" {
			return fmt.Errorf("--format cannot be %q\n  %s", *format, source.Choose(*format, names))
		}
		if out.signer, err = attest.NewSigner(out.keyFile); err != nil {
			return err
		}
		write := formats.Save
		if out.dir == "" { // beside the evidence, which stays as it is
			if out.dir, write = from, formats.Render; !isFolder(from) {
				out.dir = filepath.Dir(from)
			}
		}
		if err := write(cmd.Context(), evidence, out.dir, out.signer); err != nil {
			return fmt.Errorf("cannot write the reports: %w\n  name a folder that can be written with --out", err)
		}
		return show(cmd.OutOrStdout(), func() error { return terminal.Write(cmd.OutOrStdout(), evidence) })
	}
	return cmd
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge SHARD...",
		Short: "Join the shards of one run, and end with its result",
		Long:  "Join the shards of one run. Each is a report folder, an evidence.json, or a folder of report folders.",
		Args:  cobra.MinimumNArgs(1),
	}
	out := addOutputFlags(cmd, defaultFolder)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		var shards []compare.Named
		for _, name := range shardsIn(args, out.dir) {
			evidence, err := reports.Read(name)
			if err != nil {
				return err
			}
			shards = append(shards, compare.Named{Name: name, Evidence: evidence})
		}
		whole, err := compare.Merge(shards)
		if err != nil {
			return err
		}
		if out.signer, err = attest.NewSigner(out.keyFile); err != nil {
			return err
		}
		return out.end(whole)
	}
	return cmd
}

// shardsIn puts the report folders in a folder in its place, but for the one that is to be written.
func shardsIn(names []string, out string) (all []string) {
	for _, name := range names {
		within, _ := fs.Glob(os.DirFS(name), "*/"+reports.EvidenceFile) // the pattern is sound
		before := len(all)
		for _, file := range within {
			if file = filepath.Join(name, file); filepath.Dir(file) != filepath.Clean(out) {
				all = append(all, file)
			}
		}
		if len(all) == before {
			all = append(all, name)
		}
	}
	return all
}

func diffCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "diff EARLIER LATER",
		Short: "Show what has lost its teeth since an earlier run",
		Long:  "Show what has lost its teeth since an earlier run. The exit code is that of a run with only these losses.",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			earlier, err := reports.Read(args[0])
			later, failure := reports.Read(args[1])
			if err := errors.Join(err, failure); err != nil {
				return err
			}
			losses, result := compare.Losses(earlier, later), reports.Pass
			for _, loss := range losses {
				result = reports.Worst(result, loss.Result)
			}
			return cmp.Or(show(cmd.OutOrStdout(), func() error { return terminal.WriteLosses(cmd.OutOrStdout(), losses) }), error(ended(result)))
		},
	}
}

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [EVIDENCE]",
		Short: "Check the evidence against the files that it is about, and against a signature",
		Long:  "Check the evidence against its files and a signature. The exit code is 1 if they differ, and says nothing of the run's own result.",
		Args:  cobra.MaximumNArgs(1),
	}
	key := cmd.Flags().String("key", "", "the `file` of the public key that must have signed it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		v, err := attest.Verify(cmd.Context(), append(args, defaultFolder)[0], *key, fixtures.FS)
		if err != nil {
			return err
		}
		text, result := "", reports.Fail
		for _, fault := range v.Faults {
			text += fmt.Sprintf("%-10s %s\n", "mismatch", fault)
		}
		if signature := "no signature was checked, since --key names none"; text == "" {
			if v.Signed {
				signature = "the key has signed it"
			}
			text, result = fmt.Sprintf("%-10s the evidence says %s; its %d files are unchanged; %s\n", "verified", v.Evidence.Result, v.Files, signature), reports.Pass
		}
		_, err = io.WriteString(cmd.OutOrStdout(), terminal.Plain(text))
		return cmp.Or(err, error(ended(result)))
	}
	return cmd
}
