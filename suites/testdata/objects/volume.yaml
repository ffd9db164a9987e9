apiVersion: example.com/v1
kind: Volume
metadata:
  name: data
spec:
  size: 5
  class: fast
