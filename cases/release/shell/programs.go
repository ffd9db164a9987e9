package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
)

// process is one call of a program that is played here.
type process struct {
	interp.HandlerContext
	ctx     context.Context
	machine *machine
	args    []string
}

// errUnplayed means that a program was called in a way that is not played here.
var errUnplayed = errors.New("not played")

// programs are the few that summary jobs decide with.
var programs = map[string]func(*process) error{
	"jq": jq, "grep": grep, "egrep": func(p *process) error { p.args = append([]string{"-E"}, p.args...); return grep(p) },
	"cat": cat, "tee": tee, "tr": tr, "wc": wc, "sort": sortLines, "uniq": uniq, "head": head, "cut": cut, "xargs": xargs,
	"printenv": printenv, "sleep": func(*process) error { return nil },
	statusCommand: func(p *process) error { code, _ := strconv.Atoi(p.args[0]); return status(code) },
	spoolCommand:  spoolInput, roundCommand: checkVariables,
}

func status(code int) error {
	if uint8(code) == 0 {
		return nil
	}
	return interp.ExitStatus(code)
}

func (m *machine) execute(ctx context.Context, args []string) error {
	p := &process{HandlerContext: interp.HandlerCtx(ctx), ctx: ctx, machine: m, args: args[1:]}
	name := strings.TrimPrefix(strings.TrimPrefix(args[0], "/usr"), "/bin/")
	if program := programs[name]; program != nil {
		if err := program(p); !errors.Is(err, errUnplayed) {
			return err
		}
		return m.giveUp("it calls `%s` in a way that is not interpreted", name)
	}
	if name = args[0]; name == foreignCommand {
		name = args[1]
	}
	if !m.isLog(p.Stdout) {
		if m.script.Branches {
			return m.giveUp("it uses what `%s` prints", name)
		}
		_ = p.print(Placeholder + "output")
	}
	_, _ = p.input(nil) // whatever feeds it must not see a closed pipe
	m.mu.Lock()
	defer m.mu.Unlock()
	m.result.Programs = append(m.result.Programs, name)
	return status(int(m.failing >> (len(m.result.Programs) - 1) & 1))
}

// input returns the named files one after another, or else the standard input.
func (p *process) input(names []string) (string, error) {
	if len(names) == 0 {
		names = []string{"-"}
	}
	var b strings.Builder
	for _, name := range names {
		from := p.Stdin
		if name != "-" && name != "/dev/stdin" {
			opened, err := p.machine.open(p.ctx, name, os.O_RDONLY, 0)
			if err != nil {
				return "", err
			}
			from = opened
		}
		if stdin, piped := from.(*os.File); from == nil || piped && stdin == nil {
			continue
		}
		if _, err := io.Copy(&b, io.LimitReader(from, mostBytes)); err != nil {
			return "", err
		}
	}
	if b.Len() >= mostBytes {
		return "", p.machine.exceed(tooMuchText)
	}
	return b.String(), nil
}

func (p *process) lines(names []string) ([]string, error) {
	text, err := p.input(names)
	if text == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n"), err
}

// write ignores a reader that has gone, as a program that has filled the pipe's buffer does.
func (p *process) write(text string) error {
	_, _ = io.WriteString(p.Stdout, text)
	return nil
}

func (p *process) print(lines ...string) error {
	if len(lines) == 0 {
		return nil
	}
	return p.write(strings.Join(lines, "\n") + "\n")
}

func cat(p *process) error {
	_, names, err := p.options("", "")
	if err != nil {
		return err
	}
	text, err := p.input(names)
	return errors.Join(err, p.write(text))
}

func tee(p *process) error {
	set, names, err := p.options("a", "")
	if err != nil {
		return err
	}
	text, err := p.input(nil)
	flag := os.O_CREATE | os.O_TRUNC
	if set.has('a') {
		flag = os.O_CREATE
	}
	for _, name := range names {
		to, err := p.machine.open(p.ctx, name, flag, 0)
		if err != nil {
			return err
		}
		_, _ = io.WriteString(to, text) // a full file ends the script
	}
	return errors.Join(err, p.write(text))
}

func (p *process) exported() (all []string) {
	p.Env.Each(func(name string, v expand.Variable) bool {
		if v.Exported && v.IsSet() {
			all = append(all, name+"="+v.String())
		}
		return true
	})
	return all
}

func printenv(p *process) error {
	if len(p.args) != 1 {
		return errUnplayed
	}
	if v := p.Env.Get(p.args[0]); v.Exported && v.IsSet() {
		return p.print(v.String())
	}
	return status(1)
}

func spoolInput(p *process) error {
	text, err := p.input(nil)
	m := p.machine
	m.mu.Lock()
	name := "/dev/fd/" + strconv.Itoa(len(m.files))
	m.files[name] = &file{machine: m, data: []byte(text)}
	m.mu.Unlock()
	return errors.Join(err, p.print(name))
}

func checkVariables(p *process) (err error) {
	p.Env.Each(func(_ string, v expand.Variable) bool {
		if len(v.Str) > mostBytes || len(v.List) > mostCommands {
			err = p.machine.exceed(tooMuchText)
		}
		return err == nil
	})
	return err
}
