package components

// The programs and files of Kyverno.
const (
	KyvernoAdmission  = "kyverno"
	KyvernoBackground = "background-controller"
	KyvernoReports    = "reports-controller"
	KyvernoManifests  = "config/install-latest-testing.yaml"
	KyvernoTester     = "kubectl-kyverno"
)

const kyvernoModule = "github.com/kyverno/kyverno"

// Kyverno is its admission, background and reports controllers.
func Kyverno() Component {
	c := Component{
		Name: "kyverno", Key: "kyverno", Version: pinnedVersion("kyverno", kyvernoModule), Minutes: 13,
		module: kyvernoModule, folders: map[string]string{"config": "config"},
	}
	for _, name := range []string{KyvernoAdmission, KyvernoBackground, KyvernoReports} {
		c.Programs = append(c.Programs, Program{Name: name, Version: c.Version, pin: "kyverno", pkg: kyvernoModule + "/cmd/" + name})
	}
	return c
}

// KyvernoCLI is Kyverno's offline tester. No verdict comes from it: it is only measured and compared.
func KyvernoCLI() Component {
	version := pinnedVersion("kyverno", kyvernoModule)
	return Component{
		Name: "kyverno-cli", Key: "kyverno-cli", Version: version, Minutes: 13,
		Programs: []Program{{Name: KyvernoTester, Version: version, pin: "kyverno", pkg: kyvernoModule + "/cmd/cli/" + KyvernoTester}},
	}
}
