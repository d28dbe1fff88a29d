# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: packages.netloom.dev
spec:
  group: netloom.dev
  scope: Namespaced
  names:
    kind: Package
    listKind: PackageList
    plural: packages
    singular: package
    shortNames:
      - nlpkg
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
          name: Runtime
          jsonPath: .spec.runtimeRef.name
        - type: string
          name: Package
          jsonPath: .spec.name
        - type: string
          name: Version
          jsonPath: .status.actualVersion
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
      selectableFields:
        - jsonPath: .spec.runtimeRef.name
      schema:
        openAPIV3Schema:
          description: An npm dependency of a Runtime. It is installed in that one's Pods, with install scripts off.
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
                  maxLength: 63
            spec:
              type: object
              properties:
                runtimeRef:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: Its name.
                  required:
                    - name
                  description: The Runtime whose Functions may import it.
                name:
                  type: string
                  maxLength: 214
                  pattern: ^(@[a-z0-9][-a-z0-9._]*\/)?[a-zA-Z0-9][-a-zA-Z0-9._]*$
                  description: Its name in the registry.
                version:
                  default: latest
                  description: A version, a range or a tag. It is resolved once, and again when this is edited.
                  type: string
                  maxLength: 128
                  pattern: ^[a-zA-Z0-9^~<>=*][-a-zA-Z0-9^~<>=*.+| ]*$
                  x-kubernetes-validations:
                    - rule: "!self.matches('(?i)[.](tgz|tar|tar.gz) *$')"
                      message: must not name a file
              required:
                - runtimeRef
                - name
              x-kubernetes-validations:
                - rule: has(self.runtimeRef) == has(oldSelf.runtimeRef) && (!has(self.runtimeRef) || self.runtimeRef == oldSelf.runtimeRef)
                  message: is immutable
                  fieldPath: .runtimeRef
                - rule: has(self.name) == has(oldSelf.name) && (!has(self.name) || self.name == oldSelf.name)
                  message: is immutable
                  fieldPath: .name
              description: What is asked for.
            status:
              description: What the operator found.
              type: object
              properties:
                actualVersion:
                  description: The version that every replica has.
                  type: string
                  maxLength: 128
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
