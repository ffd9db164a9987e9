apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: no-red
spec:
  policyName: no-red
  validationActions: [Deny]
