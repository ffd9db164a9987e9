package proof

// Phase is how far a policy's rollout has come.
type Phase string

// The phases of a rollout.
const (
	AuditPhase   Phase = "audit"
	WarnPhase    Phase = "warn"
	EnforcePhase Phase = "enforce"
)

// Phases lists them in order.
var Phases = []Phase{AuditPhase, WarnPhase, EnforcePhase}

// Actions are the phase's validationActions.
func (p Phase) Actions() []any {
	return map[Phase][]any{AuditPhase: {"Audit"}, WarnPhase: {"Audit", "Warn"}, EnforcePhase: {"Deny"}}[p]
}
