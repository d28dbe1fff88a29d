# What the second of two labs needs, in place of examples 01 and 02.
apiVersion: netloom.dev/v1alpha1
kind: IPPool
metadata:
  name: public
spec:
  prefixes: [203.0.113.128/25]
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: netloom.dev/v1alpha1
kind: Network
metadata:
  name: prod
  namespace: shop
spec:
  prefixes: [10.0.0.0/16]
