package shell

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// scripts say whether `bash -e` fails on each. The conformance tests hold them against a real bash.
var scripts = map[string]bool{
	`false; true`:                      true,
	`false | true`:                     false,
	`set -o pipefail; false | true; :`: true,
	`x=0; echo a | while read l; do x=1; done; exit $x`:         false,
	`x=0; while read l; do x=1; done <<< a; exit $x`:            true,
	`x=0; while read l; do x=1; done < <(echo a); exit $x`:      true,
	`x=0; while read l; do x=1; done < <(true); exit $x`:        false,
	`echo a | while read l; do exit 1; done; true`:              true,
	`echo a | while read l; do false; :; done || exit 1`:        false,
	`if (false; true); then exit 0; fi; exit 1`:                 false,
	`(false; true) || exit 1`:                                   false,
	`(false; true); true`:                                       true,
	`x=$(false; echo a); test $x = a`:                           false,
	`x=$(false); true`:                                          true,
	`export x=$(false); true`:                                   false,
	`f() { local x=$(false); }; f`:                              false,
	`echo "$(exit 1)"`:                                          false,
	`for r in a; do [ $r = b ] && exit 1; done; true`:           false,
	`for r in a; do [ $r = b ] && exit 0; done`:                 true,
	`for r in a b; do [ $r = b ] && continue; false && :; done`: false,
	`if true; then for r in a; do false && :; done; fi; true`:   false,
	`{ false && true; }; test $? = 1`:                           false,
	`case a in a) false && true;; esac; true`:                   false,
	`f() { false && true; }; f; true`:                           true,
	`f() { false; true; }; if f; then exit 0; fi; exit 1`:       false,
	`! true; true`:                                                           false,
	`! true`:                                                                 true,
	`! echo a | grep -q b`:                                                   false,
	`n=0; ((n++)); true`:                                                     true,
	`set -u; echo $missing`:                                                  true,
	`[ $missing = a ] && exit 0; exit 1`:                                     true,
	`if [ $missing != a ]; then exit 1; fi`:                                  false,
	`if [ "" -ne 0 ]; then exit 1; fi`:                                       false,
	`if [ "" -eq 0 ]; then exit 0; fi; exit 1`:                               true,
	`if [ abc -lt 1 ]; then exit 1; fi`:                                      false,
	`if [ a b != c ]; then exit 1; fi`:                                       false,
	`if [ failure = fail* ]; then exit 1; fi`:                                false,
	`if [ failure == "fail*" ]; then exit 1; fi`:                             false,
	`if [[ failure == fail* ]]; then exit 1; fi`:                             true,
	`if [[ abc =~ "a.c" ]]; then exit 1; fi`:                                 false,
	`if [[ "a failure" =~ (failure|skipped) ]]; then exit 1; fi`:             true,
	`if [ a = a -a b = c -o d = d ]; then exit 1; fi`:                        true,
	`if [[ "a (b)" =~ " (b)" ]]; then exit 1; fi`:                            true,
	`if { false; echo a; } | grep -q a; then exit 0; fi; exit 1`:             false,
	`! (false; true)`:                                                        true,
	`echo a | while read l; do [ $l = b ] && exit 1; done; true`:             true,
	`x=0; while read l; do [ $l = b ] && x=1; done <<< a; exit $x`:           false,
	`false || { echo no; exit 1; }; true`:                                    true,
	`x=; [ -n "$x" ] && { echo no; exit 1; }; true`:                          false,
	`set +e; false; s=$?; set -e; [ $s = 1 ]`:                                false,
	`if false; then :; else s=$?; fi; [ $s = 1 ]`:                            false,
	`for p in a:1 b:2; do [ "${p#*:}" != 3 ] || exit 1; done`:                false,
	`v=A; A=x; [ "${!v}" = x ] && [ "${v,,}" = a ]`:                          false,
	`if [[ "" -eq 0 && " 3" -gt 2 ]]; then exit 1; fi`:                       true,
	`while read l; do false; done <<< a || exit 1`:                           true,
	`set +e; while read l; do false; done <<< a`:                             true,
	`while read l; do [ $l = b ] && break; false && :; done <<< $'a\nb'`:     false,
	`f() { echo a; }; [ "$(f)" = a ]`:                                        false,
	"cat <<EOF | grep -q a\n$(echo a)\nEOF":                                  false,
	`if [ -n $missing ]; then exit 1; fi`:                                    true,
	`if [ a -a "" ]; then exit 1; fi`:                                        false,
	`if [ a != a] ; then exit 1; fi`:                                         false,
	`if [ a!=a ]; then exit 1; fi`:                                           true,
	`exit abc`:                                                               true,
	`exit -1`:                                                                true,
	`false || exit`:                                                          true,
	`printf 'a' | while read l; do exit 1; done`:                             false,
	`x=$(echo "{"a": 1}" | jq .a)`:                                           true,
	`f() { return 1; }; f || exit 0; exit 1`:                                 false,
	`n=0; let n++ || :; n=$((n+1)); (( n > 1 )) && exit 1; true`:             true,
	`: "${missing:?no}"; true`:                                               true,
	`exit 256`:                                                               false,
	`declare -A m=([a]=1); a=(x y); [ ${#a[@]} = 2 ] && [ ${m[a]} = 1 ]`:     false,
	`mapfile -t a < <(printf 'x\ny\n'); [ "${a[1]}" = y ]`:                   false,
	`IFS=, read -ra a <<< "x,y"; [ "${a[1]}" = y ]`:                          false,
	`echo 'a|b' | grep -q 'a|c'`:                                             true,
	`echo a | grep -q 'a\|c'`:                                                false,
	`echo failures | grep -qw failure`:                                       true,
	`n=$(echo a | grep -c b); true`:                                          true,
	`[ "$(printf 'b\na\nb\n' | sort -u | head -n 1 | tr a-z A-Z)" = A ]`:     false,
	`[ "$(echo a:b | cut -d: -f2 | uniq | xargs | wc -w)" = 1 ]`:             false,
	`echo false | jq .`:                                                      false,
	`echo false | jq -e .`:                                                   true,
	`echo '[]' | jq -e '.[]'`:                                                true,
	`echo '[false, true]' | jq -e '.[]'`:                                     false,
	`echo '{' | jq .`:                                                        true,
	`echo 1 | jq 'error("no")'`:                                              true,
	`jq -en --argjson a '[1]' --arg b 1 '($a[0] | tostring) == $b'`:          false,
	`[ "$(echo '{"a": []}' | jq .a)" = "[]" ]`:                               false,
	`echo '{"a":1}' > n.json; cat n.json | jq -e .a; jq -se '.[0].a' n.json`: false,
}

func TestScripts(t *testing.T) {
	for script, fails := range scripts {
		if result := Parse(script, "").Run(nil); result.Failed != fails || result.Obstacle != "" || len(result.Programs) > 0 {
			t.Errorf("%s\nwant failure %t, got %+v", script, fails, result)
		}
	}
}

func TestNothingReachesTheHost(t *testing.T) {
	dir := t.TempDir()
	present := filepath.Join(dir, "present")
	if err := os.WriteFile(present, []byte("exit 0"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TEETH_TEST_VALUE", "set")
	for _, script := range []string{"echo a > $D/new", "touch $D/new", "command touch $D/new", "exec touch $D/new", "eval 'touch $D/new'", "echo a | tee $D/new", "rm $D/present"} {
		Parse(script, "").Run([]string{"D=" + dir, "PATH=" + os.Getenv("PATH")})
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Fatalf("%s changed the disk", script)
		}
	}
	for _, script := range []string{"cat $D/present", "[ -f $D/present ]", "[ -x $D/present ]", "source $D/present", "x=$(<$D/present)", "jq . $D/present"} {
		if Parse(script, "").Run([]string{"D=" + dir}).Obstacle == "" {
			t.Errorf("%s was judged, although it needs a file", script)
		}
	}
	if result := Parse(`[ -z "$TEETH_TEST_VALUE" ] && jq -ne 'env.TEETH_TEST_VALUE == null'`, "").Run(nil); result.Failed {
		t.Errorf("the host's environment is visible: %+v", result)
	}
}

func TestLimits(t *testing.T) {
	for _, script := range []string{"while :; do :; done", "f() { f; }; f", "x=a; for i in {1..99}; do x=$x$x; done", `jq -n 'repeat("x" * 9999)'`, "jq -n 'until(false; .)'"} {
		if result := Parse(script, "").Run(nil); !result.Endless || result.Obstacle == "" {
			t.Errorf("%s: %+v", script, result)
		}
	}
}

func TestUnknownPrograms(t *testing.T) {
	for script, obstacle := range map[string]string{"./notify; exit 1": "", "./a && exit 1; exit 0": "how `./a` ends", `[ "$(./a)" = b ]`: "what `./a` prints"} {
		if result := Parse(script, "").Run(nil); !strings.Contains(result.Obstacle, obstacle) || obstacle == "" && (result.Obstacle != "" || !result.Failed) {
			t.Errorf("%s: %+v", script, result)
		}
	}
}

func TestOutputs(t *testing.T) {
	result := Parse("{ echo a=1; echo 'b<<END'; echo x; echo y; echo END; } >> $GITHUB_OUTPUT\necho '::set-output name=c::3'", "").Run(nil)
	if want := map[string]string{"a": "1", "b": "x\ny", "c": "3"}; !maps.Equal(result.Outputs, want) {
		t.Errorf("got %q", result.Outputs)
	}
}
