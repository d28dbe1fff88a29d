# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: functions.netloom.dev
spec:
  group: netloom.dev
  scope: Namespaced
  names:
    kind: Function
    listKind: FunctionList
    plural: functions
    singular: function
    shortNames:
      - nlfn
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
          name: Revision
          jsonPath: .status.revision
        - type: string
          name: Description
          jsonPath: .spec.description
          priority: 1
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
          description: A handler that a Runtime serves at /NAME and below.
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
                source:
                  type: string
                  minLength: 1
                  maxLength: 131072
                  description: A module whose default export takes a Request, and gives a Response or a value.
                language:
                  default: TypeScript
                  description: That of the source. Types are stripped, not checked.
                  type: string
                  enum:
                    - TypeScript
                    - JavaScript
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
                  description: The Runtime that serves it.
                description:
                  description: What it is for. kubectl get -o wide shows it.
                  type: string
                  maxLength: 1024
                methods:
                  default:
                    - GET
                    - POST
                    - PUT
                    - DELETE
                  description: Others get 405. GET includes HEAD, * is all, and an empty list leaves only WebSockets.
                  maxItems: 8
                  type: array
                  items:
                    type: string
                    enum:
                      - GET
                      - HEAD
                      - POST
                      - PUT
                      - PATCH
                      - DELETE
                      - OPTIONS
                      - "*"
                websocket:
                  default: false
                  description: Whether it is given requests to upgrade to a WebSocket.
                  type: boolean
              required:
                - source
                - runtimeRef
              x-kubernetes-validations:
                - rule: has(self.runtimeRef) == has(oldSelf.runtimeRef) && (!has(self.runtimeRef) || self.runtimeRef == oldSelf.runtimeRef)
                  message: is immutable
                  fieldPath: .runtimeRef
              description: What is asked for.
            status:
              description: What the operator found.
              type: object
              properties:
                revision:
                  description: A digest of the code that every replica serves. That may be an earlier source.
                  type: string
                  maxLength: 32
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
