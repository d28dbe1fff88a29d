# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ratelimitpolicies.netloom.dev
spec:
  group: netloom.dev
  scope: Namespaced
  names:
    kind: RateLimitPolicy
    listKind: RateLimitPolicyList
    plural: ratelimitpolicies
    singular: ratelimitpolicy
    shortNames:
      - nlrlp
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
          name: Target-Kind
          jsonPath: .spec.targetRef.kind
        - type: string
          name: Target
          jsonPath: .spec.targetRef.name
        - type: integer
          name: Routes
          jsonPath: .status.routes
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
          description: Answers 429 to the requests of a Gateway or HTTPRoute that are past a limit.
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
                targetRef:
                  type: object
                  properties:
                    group:
                      default: gateway.networking.k8s.io
                      description: The target's API group.
                      type: string
                      enum:
                        - gateway.networking.k8s.io
                    kind:
                      type: string
                      enum:
                        - Gateway
                        - HTTPRoute
                        - GRPCRoute
                      description: A request must pass its Gateway's policy and its route's.
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: Its name, in this namespace.
                    sectionName:
                      description: One listener or rule of it, by name. There it replaces the policy of the whole target.
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  required:
                    - kind
                    - name
                  description: What it applies to. Of several policies of a kind on one target, the oldest does.
                overridable:
                  description: "On a Gateway: makes this a default, which a route's own policy replaces. Absent means that both apply."
                  type: boolean
                limits:
                  minItems: 1
                  maxItems: 3
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        description: Names the limit's counts, which last while its name, counters and windows do.
                      rates:
                        minItems: 1
                        maxItems: 2
                        type: array
                        items:
                          type: object
                          properties:
                            limit:
                              type: integer
                              minimum: 1
                              maximum: 1000000000
                              description: How many requests a Gateway admits in a window, over all its proxies.
                            window:
                              type: string
                              maxLength: 5
                              pattern: ^([1-9][0-9]{0,3}s|[1-9][0-9]{0,2}m|([1-9]|1[0-9]|2[0-4])h)$
                              description: A sliding window of whole seconds, minutes or hours, up to 24h.
                          required:
                            - limit
                            - window
                        description: A request must be within each.
                      counters:
                        description: Each combination of values is counted apart. Without any, all requests count together.
                        maxItems: 4
                        type: array
                        items:
                          type: object
                          properties:
                            type:
                              type: string
                              enum:
                                - ClientAddress
                                - Header
                                - Identity
                              description: What tells callers apart. Identity is the one that an AuthPolicy found.
                            header:
                              description: The header, for that type.
                              type: string
                              maxLength: 256
                              pattern: ^[-A-Za-z0-9!#$%&'*+.^_`|~]+$
                          required:
                            - type
                          x-kubernetes-validations:
                            - rule: (self.type == 'Header') == has(self.header)
                              message: must be given for the type Header, and only for that
                              fieldPath: .header
                    required:
                      - name
                      - rates
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  description: A request must be within each.
              required:
                - targetRef
                - limits
              x-kubernetes-validations:
                - rule: "!has(self.overridable) || !self.overridable || self.targetRef.kind == 'Gateway'"
                  message: may be true only if the target is a Gateway
                  fieldPath: .overridable
              description: What is asked for.
            status:
              description: What the operator found.
              type: object
              properties:
                routes:
                  description: How many accepted routes it applies to.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                ancestors:
                  description: How it stands on each Gateway.
                  maxItems: 16
                  type: array
                  items:
                    type: object
                    properties:
                      ancestorRef:
                        type: object
                        properties:
                          group:
                            description: Its API group.
                            type: string
                            maxLength: 253
                          kind:
                            description: Its kind.
                            type: string
                            maxLength: 63
                          namespace:
                            description: Its namespace.
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            description: Its name.
                          sectionName:
                            description: Its listener or rule.
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        required:
                          - name
                        description: A Gateway that the policy reaches, or its target if it reaches none.
                      controllerName:
                        type: string
                        maxLength: 253
                        description: The controller that wrote this entry.
                      conditions:
                        maxItems: 8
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
                        description: Accepted and Programmed, for this ancestor.
                    required:
                      - ancestorRef
                      - controllerName
                      - conditions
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
