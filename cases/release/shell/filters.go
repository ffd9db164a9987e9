package shell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// optionSet maps each option that was given to its values.
type optionSet map[byte][]string

func (s optionSet) has(letter byte) bool { return s[letter] != nil }

func (s optionSet) value(letter byte) string { return strings.Join(s[letter], "") }

var longOptions = map[string]string{
	"--quiet": "-q", "--silent": "-q", "--invert-match": "-v", "--extended-regexp": "-E", "--fixed-strings": "-F", "--count": "-c",
	"--ignore-case": "-i", "--word-regexp": "-w", "--line-regexp": "-x", "--append": "-a", "--unique": "-u", "--lines": "-l",
}

// options splits the arguments. Switches stand alone, and each of valued takes a value.
func (p *process) options(switches, valued string) (set optionSet, operands []string, err error) {
	set = optionSet{}
	for args := p.args; len(args) > 0; args = args[1:] {
		arg := args[0]
		if short, long := longOptions[arg]; long {
			arg = short
		}
		if arg == "--" {
			return set, append(operands, args[1:]...), nil
		}
		if len(arg) < 2 || arg[0] != '-' {
			operands = append(operands, arg)
			continue
		}
		for i := 1; i < len(arg); i++ {
			letter, value := arg[i], ""
			switch takes := strings.IndexByte(valued, letter) >= 0; {
			case takes && i+1 < len(arg):
				value, i = arg[i+1:], len(arg)
			case takes && len(args) > 1:
				value, args = args[1], args[1:]
			case strings.IndexByte(switches, letter) < 0:
				return nil, nil, errUnplayed
			}
			set[letter] = append(set[letter], value)
		}
	}
	return set, operands, nil
}

func grep(p *process) error {
	set, operands, err := p.options("qvEFciwxos", "e")
	patterns := set['e']
	if err != nil || patterns == nil && len(operands) == 0 {
		return errUnplayed
	}
	if patterns == nil {
		patterns, operands = operands[:1], operands[1:]
	}
	pattern, err := grepPattern(set, strings.Split(strings.Join(patterns, "\n"), "\n"))
	if err != nil || len(operands) > 1 {
		return errUnplayed
	}
	lines, err := p.lines(operands)
	if err != nil {
		return err
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return pattern.MatchString(line) == set.has('v') })
	switch {
	case set.has('q'):
	case set.has('c'):
		_ = p.print(strconv.Itoa(len(lines)))
	case set.has('o'):
		for _, line := range lines {
			_ = p.print(pattern.FindAllString(line, -1)...)
		}
	default:
		_ = p.print(lines...)
	}
	if len(lines) == 0 {
		return status(1)
	}
	return nil
}

var (
	// basicToken finds what a basic regular expression spells the other way round.
	basicToken = regexp.MustCompile(`\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.|[|+?(){}]`)
	// foreignEscape finds what Go would read and grep would not, or the reverse.
	foreignEscape = regexp.MustCompile(`\\[^sSwWb\W]|\\[<>]|\(\?|\[[^\]]*\\`)
)

func grepPattern(set optionSet, patterns []string) (*regexp.Regexp, error) {
	for i, pattern := range patterns {
		switch {
		case set.has('F'):
			patterns[i] = regexp.QuoteMeta(pattern)
		case foreignEscape.MatchString(pattern):
			return nil, errUnplayed
		case !set.has('E'):
			patterns[i] = basicToken.ReplaceAllStringFunc(pattern, func(token string) string {
				if len(token) == 1 {
					return `\` + token
				}
				if token[0] == '\\' && strings.ContainsAny(token, "|+?(){}") {
					return token[1:]
				}
				return token
			})
		}
	}
	expression := "(?:" + strings.Join(patterns, "|") + ")"
	switch {
	case set.has('x'):
		expression = "^" + expression + "$"
	case set.has('w'):
		expression = `\b` + expression + `\b`
	}
	if set.has('i') {
		expression = "(?i)" + expression
	}
	pattern, err := regexp.Compile(expression)
	if err == nil {
		pattern.Longest()
	}
	return pattern, err
}

var characterSets = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r", "[:space:]", " \t\n\r",
	"[:lower:]", lower, "a-z", lower, "[:upper:]", strings.ToUpper(lower), "A-Z", strings.ToUpper(lower))

const lower = "abcdefghijklmnopqrstuvwxyz"

var characterRange = regexp.MustCompile(`.-.|\[:|\\`)

func tr(p *process) error {
	set, operands, err := p.options("d", "")
	if err != nil || len(operands)+len(set) != 2 {
		return errUnplayed
	}
	from, to := characterSets.Replace(operands[0]), characterSets.Replace(operands[len(operands)-1])
	if characterRange.MatchString(from) || characterRange.MatchString(to) || to == "" {
		return errUnplayed
	}
	text, err := p.input(nil)
	if err != nil {
		return err
	}
	return p.write(strings.Map(func(r rune) rune {
		switch i := strings.IndexRune(from, r); {
		case i < 0:
			return r
		case set.has('d'):
			return -1
		default:
			return rune(to[min(i, len(to)-1)])
		}
	}, text))
}

func wc(p *process) error {
	set, operands, err := p.options("lwc", "")
	if err != nil || len(set) != 1 || len(operands) > 0 {
		return errUnplayed
	}
	text, err := p.input(nil)
	if err != nil {
		return err
	}
	count := len(text)
	if set.has('l') {
		count = strings.Count(text, "\n")
	} else if set.has('w') {
		count = len(strings.Fields(text))
	}
	return p.print(strconv.Itoa(count))
}

// filter plays a program that turns lines into lines.
func filter(switches, valued string, transform func(optionSet, []string) ([]string, error)) func(*process) error {
	return func(p *process) error {
		set, operands, err := p.options(switches, valued)
		if err != nil {
			return err
		}
		lines, err := p.lines(operands)
		if err == nil {
			lines, err = transform(set, lines)
		}
		if err != nil {
			return err
		}
		return p.print(lines...)
	}
}

var (
	uniq      = filter("", "", func(_ optionSet, lines []string) ([]string, error) { return slices.Compact(lines), nil })
	sortLines = filter("u", "", func(set optionSet, lines []string) ([]string, error) {
		if slices.Sort(lines); set.has('u') {
			lines = slices.Compact(lines)
		}
		return lines, nil
	})
	head = filter("1", "n", func(set optionSet, lines []string) ([]string, error) {
		count, err := strconv.Atoi(set.value('n'))
		if set.has('1') {
			count, err = len(set['1']), nil
		}
		if err != nil || count < 0 || len(set['1']) > 1 {
			return nil, errUnplayed
		}
		return lines[:min(count, len(lines))], nil
	})
	cut = filter("", "df", func(set optionSet, lines []string) ([]string, error) {
		field, err := strconv.Atoi(set.value('f'))
		if err != nil || field < 1 || len(set.value('d')) != 1 {
			return nil, errUnplayed
		}
		for i, line := range lines {
			if fields := strings.Split(line, set.value('d')); len(fields) > 1 {
				lines[i] = append(fields, "")[min(field-1, len(fields))]
			}
		}
		return lines, nil
	})
)

// xargs is played only as the way to put words on one line.
func xargs(p *process) error {
	text, err := p.input(nil)
	if err != nil || len(p.args) > 0 || strings.ContainsAny(text, `"'\`) {
		return errUnplayed
	}
	return p.print(strings.Join(strings.Fields(text), " "))
}
