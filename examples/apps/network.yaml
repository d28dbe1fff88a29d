# Apply it in a namespace that has the label netloom.dev/network=main.
apiVersion: netloom.dev/v1alpha1
kind: Network
metadata: { name: main }
spec:
  prefixes: [10.0.0.0/24]
