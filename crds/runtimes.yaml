# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: runtimes.netloom.dev
spec:
  group: netloom.dev
  scope: Namespaced
  names:
    kind: Runtime
    listKind: RuntimeList
    plural: runtimes
    singular: runtime
    shortNames:
      - nlrt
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
          name: Network
          jsonPath: .spec.networkRef.name
        - type: integer
          name: Replicas
          jsonPath: .status.readyReplicas
        - type: integer
          name: Functions
          jsonPath: .status.functions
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
          description: Pods that run Functions with workerd, behind a Service of its name on port 80.
          type: object
          x-kubernetes-validations:
            - rule: self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
              message: "metadata.name must suit a Service: it starts with a letter, and has no dots"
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
                replicas:
                  default: 1
                  description: How many Pods.
                  type: integer
                  minimum: 0
                  maximum: 10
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
                  description: The Network that its Pods join. A Gateway reaches only those that do.
                resources:
                  description: For each Pod. By default it requests 100m and 256Mi, and has no limits.
                  type: object
                  properties:
                    requests:
                      description: What each replica is sure of.
                      type: object
                      properties:
                        cpu:
                          description: As in a container, written as a string.
                          type: string
                          maxLength: 16
                          pattern: ^([0-9]+m|[0-9]+([.][0-9]{1,3})?)$
                        memory:
                          description: As in a container.
                          type: string
                          maxLength: 16
                          pattern: ^[0-9]+([.][0-9]{1,3})?(Ki|Mi|Gi|k|M|G)$
                    limits:
                      description: The most that it gets, for all its Functions together.
                      type: object
                      properties:
                        cpu:
                          description: As in a container, written as a string.
                          type: string
                          maxLength: 16
                          pattern: ^([0-9]+m|[0-9]+([.][0-9]{1,3})?)$
                        memory:
                          description: As in a container.
                          type: string
                          maxLength: 16
                          pattern: ^[0-9]+([.][0-9]{1,3})?(Ki|Mi|Gi|k|M|G)$
                registry:
                  description: The npm registry of its Packages. Absent means npm's own.
                  type: string
                  maxLength: 512
                  pattern: ^https?:\/\/[-a-zA-Z0-9.:[\]]+(\/[-a-zA-Z0-9._~%/]*)?$
                timeoutSeconds:
                  default: 10
                  description: How long a Function may take to start, or to begin an answer.
                  type: integer
                  minimum: 1
                  maximum: 50
            status:
              description: What the operator found.
              type: object
              properties:
                functions:
                  description: How many Functions name it.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                readyReplicas:
                  description: How many Pods take requests.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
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
