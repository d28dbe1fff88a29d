# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: calicoconfigs.netloom.dev
spec:
  group: netloom.dev
  scope: Namespaced
  names:
    kind: CalicoConfig
    listKind: CalicoConfigList
    plural: calicoconfigs
    singular: calicoconfig
    shortNames:
      - nlcalico
    categories:
      - netloom
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: string
          name: Secret
          jsonPath: .status.secretRef
        - type: integer
          name: MTU
          jsonPath: .status.vethMTU
        - type: string
          name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - type: string
          name: Reason
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - type: string
          name: Message
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
        - type: date
          name: Age
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: Keeps the values that install Calico in a workload cluster of Cluster API.
          type: object
          properties:
            apiVersion:
              type: string
              description: The group and version of this object.
            kind:
              type: string
              description: The kind of this object.
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 63
            spec:
              description: What is asked for.
              default: {}
              type: object
              properties:
                calico:
                  description: Calico itself.
                  default: {}
                  type: object
                  properties:
                    config:
                      description: Its settings.
                      default: {}
                      type: object
                      properties:
                        vethMTU:
                          default: 0
                          description: The MTU of Pods. 0 takes it from networkRef, or else lets Calico detect it.
                          type: integer
                          minimum: 0
                          maximum: 65535
                          x-kubernetes-validations:
                            - rule: self == 0 || self >= 576
                              message: must be 0, or at least 576
                        skipCNIBinaries:
                          default: false
                          description: Leave the nodes' own CNI plugins alone.
                          type: boolean
                clusterRef:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: Its name.
                  required:
                    - name
                  description: The Cluster. Without it, the one among its owner references.
                networkRef:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: Its name.
                  required:
                    - name
                  description: The Network that the cluster's machines are in.
            status:
              description: What the operator found.
              type: object
              properties:
                secretRef:
                  description: The name of the Secret with the values.
                  type: string
                  maxLength: 253
                vethMTU:
                  description: The MTU in those values. 0 lets Calico detect it.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                network:
                  description: The Network that the MTU is derived from.
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: Its name.
                    mtu:
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                      description: The least that one of its interfaces was last seen to have.
                  required:
                    - name
                    - mtu
                overlappingCIDRs:
                  description: The Pod CIDRs that overlap its Network.
                  maxItems: 100
                  type: array
                  items:
                    type: string
                    maxLength: 49
                observedGeneration:
                  default: -1
                  description: The generation that this status describes.
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  format: int64
                conditions:
                  description: Ready when every other condition holds; Stalled when only a person can help.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  maxItems: 16
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        maxLength: 316
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        maxLength: 128
                        description: Why, in one CamelCase word.
                      message:
                        default: ""
                        description: Why, and what to do about it.
                        type: string
                        maxLength: 2048
                      observedGeneration:
                        description: The generation that this was judged on.
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                        format: int64
                      lastTransitionTime:
                        type: string
                        maxLength: 40
                        format: date-time
                        description: When status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - lastTransitionTime
              default:
                observedGeneration: -1
