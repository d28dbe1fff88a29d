# Calico's values for the Cluster API Cluster east, whose machines are in the Network prod.
apiVersion: netloom.dev/v1alpha1
kind: CalicoConfig
metadata:
  name: east
  namespace: shop
spec:
  clusterRef: { name: east }
  networkRef: { name: prod }
