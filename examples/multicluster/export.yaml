# In the cluster that has the Pods of examples/pods. It needs the CRDs of the Multi-Cluster Services API.
apiVersion: multicluster.x-k8s.io/v1alpha1
kind: ServiceExport
metadata:
  name: storefront
  namespace: shop
