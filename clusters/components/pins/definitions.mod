module pins/definitions

go 1.26

require (
	github.com/argoproj/argo-cd/v3 v3.5.0
	github.com/cilium/cilium v1.20.5
	github.com/external-secrets/external-secrets v0.16.2
	github.com/kedacore/keda/v2 v2.20.2
	k8s.io/autoscaler/vertical-pod-autoscaler v1.7.3
	sigs.k8s.io/gateway-api v1.6.3
)
