# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: importers.netloom.dev
spec:
  group: netloom.dev
  scope: Cluster
  names:
    kind: Importer
    listKind: ImporterList
    plural: importers
    singular: importer
    shortNames:
      - nlimporter
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: string
          name: Cluster
          jsonPath: .spec.clusterName
        - type: string
          name: Expires
          jsonPath: .status.expiryTime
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
          description: A cluster that has joined this one, and whose Gateways may connect to its exports. That cluster's operator writes it.
          type: object
          required:
            - spec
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
                  maxLength: 253
            spec:
              type: object
              properties:
                clusterName:
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  description: What that cluster calls itself.
                authority:
                  type: string
                  maxLength: 2048
                  description: The certificate authority of its Gateways, as PEM.
                imports:
                  description: "Which Gateway may connect to which export: digests of the UIDs of a ServiceExport and a Gateway."
                  maxItems: 10000
                  type: array
                  items:
                    type: string
                    maxLength: 41
                    pattern: ^[0-9a-f]{20}\.[0-9a-f]{20}$
                renewTime:
                  type: string
                  maxLength: 40
                  format: date-time
                  description: Its operator changes this every hour.
              required:
                - clusterName
                - authority
                - renewTime
              x-kubernetes-validations:
                - rule: has(self.clusterName) == has(oldSelf.clusterName) && (!has(self.clusterName) || self.clusterName == oldSelf.clusterName)
                  message: is immutable
                  fieldPath: .clusterName
                - rule: has(self.authority) == has(oldSelf.authority) && (!has(self.authority) || self.authority == oldSelf.authority)
                  message: is immutable
                  fieldPath: .authority
              description: What is recorded.
            status:
              description: What the operator found.
              type: object
              properties:
                authority:
                  description: The certificate authority of this cluster's exports, as PEM.
                  type: string
                  maxLength: 2048
                expiryTime:
                  description: When it is deleted, unless it is renewed.
                  type: string
                  maxLength: 40
                  format: date-time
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
