package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
)

// The limits of one script. The counts normally strike first, and so on every machine alike.
const (
	timeLimit    = 2 * time.Second
	mostCommands = 20_000
	mostBytes    = 4 << 20
	// mostGuesses bounds the calls of unknown programs that are tried both ways.
	mostGuesses = 6
)

// Result is how a script ended, with every unknown program succeeding.
type Result struct {
	Failed bool
	// Obstacle says why the rest cannot be trusted, and is empty if it can.
	Obstacle string
	// Endless means that the obstacle is one of the limits.
	Endless bool
	// Programs are the unknown programs that it started.
	Programs []string
	// Outputs and Env are what it wrote to GITHUB_OUTPUT and GITHUB_ENV.
	Outputs, Env map[string]string
}

// Run interprets the script. The environment is a list of NAME=value.
func (s *Script) Run(environment []string) Result {
	if s.obstacle != "" {
		return Result{Obstacle: s.obstacle}
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
	defer cancel()
	result := s.attempt(ctx, environment, 0)
	if !result.Failed || result.Obstacle != "" {
		return result
	}
	// A failure counts only if it does not hang on the guess that a program succeeds.
	for failing, calls := uint(1), len(result.Programs); failing < 1<<calls; failing++ {
		other := s.attempt(ctx, environment, failing)
		if calls = max(calls, len(other.Programs)); !other.Failed || other.Obstacle != "" || calls > mostGuesses {
			result.Obstacle = fmt.Sprintf("it depends on how `%s` ends", result.Programs[0])
			break
		}
	}
	return result
}

// machine is all that a script can touch. The commands of a pipeline run at the same time.
type machine struct {
	script *Script
	stop   context.CancelFunc
	// failing has a bit for each call of an unknown program that is to fail.
	failing uint
	log     *file

	mu       sync.Mutex
	files    map[string]*file
	commands int
	result   Result
}

func (s *Script) attempt(ctx context.Context, environment []string, failing uint) (result Result) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	m := &machine{script: s, stop: stop, failing: failing, files: map[string]*file{}}
	m.log = &file{machine: m}
	environment = slices.Clone(environment)
	for _, name := range runnerFiles {
		environment, m.files["/"+name] = append(environment, name+"=/"+name), &file{machine: m}
	}
	defer func() {
		if fault := recover(); fault != nil {
			result = Result{Obstacle: fmt.Sprint("the interpreter cannot run it: ", fault)}
		}
	}()
	runner, err := interp.New(
		interp.Env(expand.ListEnviron(environment...)), interp.Dir("/"), interp.Params(s.options...), interp.StdIO(nil, m.log, complaints{m}),
		interp.CallHandler(m.call), interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return m.execute }),
		interp.OpenHandler(m.open), interp.ReadDirHandler2(func(context.Context, string) ([]fs.DirEntry, error) { return nil, nil }),
		interp.StatHandler(func(_ context.Context, name string, _ bool) (fs.FileInfo, error) { return nil, m.unseen(name) }),
		interp.AccessHandler(func(_ context.Context, name string, _ interp.AccessMode) error { return m.unseen(name) }),
	)
	if err == nil {
		err = runner.Run(ctx, s.file)
	}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		_ = m.exceed("it does not end within " + timeLimit.String())
	case err != nil && !errors.As(err, new(interp.ExitStatus)):
		_ = m.giveUp("%v", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.result.Failed = err != nil
	m.result.Env = assignments(string(m.files["/GITHUB_ENV"].data))
	m.result.Outputs = assignments(legacyOutputs(string(m.log.data)) + string(m.files["/GITHUB_OUTPUT"].data))
	return m.result
}

// giveUp ends the script, since nothing after this point could be trusted.
func (m *machine) giveUp(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.result.Obstacle == "" {
		m.result.Obstacle = err.Error()
	}
	m.stop()
	return err
}

func (m *machine) exceed(limit string) error {
	m.mu.Lock()
	m.result.Endless = m.result.Endless || m.result.Obstacle == ""
	m.mu.Unlock()
	return m.giveUp("%s", limit)
}

func (m *machine) unseen(name string) error { return m.giveUp("it looks at the file %s", name) }

var (
	// plainBuiltins touch nothing but the shell itself.
	plainBuiltins = strings.Fields(": true false exit set shift unset echo printf break continue [ test return read readarray mapfile getopts")
	// foreignBuiltins look at the host, and leave the rest of the script as it reads.
	foreignBuiltins = strings.Fields("cd pwd pushd popd type hash umask ulimit wait")
)

func (m *machine) call(_ context.Context, args []string) ([]string, error) {
	m.mu.Lock()
	m.commands++
	commands := m.commands
	m.mu.Unlock()
	switch name := args[0]; {
	case commands > mostCommands:
		return nil, m.exceed(fmt.Sprintf("it does not end within %d commands", mostCommands))
	case slices.ContainsFunc(args, func(arg string) bool { return len(arg) > mostBytes }):
		return nil, m.exceed(tooMuchText)
	case name == "exit" && len(args) > 1 && strings.Contains(args[1], Placeholder):
		return nil, m.giveUp("its exit status is not known")
	case comparesNonNumber(args):
		return []string{statusCommand, "2"}, nil
	case slices.Contains(foreignBuiltins, name), name == "command" && slices.Contains(args, "-v"):
		return append([]string{foreignCommand}, args...), nil
	case interp.IsBuiltin(name) && !slices.Contains(plainBuiltins, name):
		return nil, m.giveUp("it uses `%s`", name)
	}
	return args, nil
}

const tooMuchText = "it makes too much text"

// complaints is the standard error, on which the interpreter admits what it cannot do.
type complaints struct{ *machine }

func (c complaints) Write(p []byte) (int, error) {
	for _, admission := range []string{"unsupported", "unhandled", "unimplemented", "invalid option", "invalid format"} {
		if strings.Contains(string(p), admission) {
			return 0, c.giveUp("the interpreter cannot run it: %s", strings.TrimSpace(string(p)))
		}
	}
	return io.Discard.Write(p)
}
