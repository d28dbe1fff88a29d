# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: authpolicies.netloom.dev
spec:
  group: netloom.dev
  scope: Namespaced
  names:
    kind: AuthPolicy
    listKind: AuthPolicyList
    plural: authpolicies
    singular: authpolicy
    shortNames:
      - nlauth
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
          description: Answers 401 to the requests of a Gateway or route that have no valid API key or token.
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
                apiKeys:
                  description: Admits those who show one of these keys.
                  type: object
                  properties:
                    selector:
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must all be present with these values.
                          type: object
                          additionalProperties:
                            type: string
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          maxProperties: 64
                          x-kubernetes-validations:
                            - rule: self.all(key, key.size() <= 317 && key.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                              message: keys must be label keys, such as app or example.com/tier
                        matchExpressions:
                          description: Requirements that must all hold.
                          maxItems: 32
                          type: array
                          items:
                            type: object
                            properties:
                              key:
                                type: string
                                maxLength: 317
                                pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                description: The label to look at.
                              operator:
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                description: How the label relates to the values.
                              values:
                                description: Required for In and NotIn; empty otherwise.
                                maxItems: 256
                                type: array
                                items:
                                  type: string
                                  maxLength: 63
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                            required:
                              - key
                              - operator
                            x-kubernetes-validations:
                              - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && self.values.size() > 0)
                                message: must be given for In and NotIn, and left out for Exists and DoesNotExist
                                fieldPath: .values
                      x-kubernetes-validations:
                        - rule: (has(self.matchLabels) && self.matchLabels.size() > 0) || (has(self.matchExpressions) && self.matchExpressions.size() > 0)
                          message: must name a label, or any Secret could hold a key
                      description: The Secrets in this namespace whose entry api_key is a valid key.
                    header:
                      description: "The header that holds just the key. By default it is sent as Authorization: Bearer KEY."
                      type: string
                      maxLength: 256
                      pattern: ^[-A-Za-z0-9!#$%&'*+.^_`|~]+$
                  required:
                    - selector
                jwt:
                  description: "Admits those who show a token of one of these issuers, as Authorization: Bearer TOKEN."
                  minItems: 1
                  maxItems: 4
                  type: array
                  items:
                    type: object
                    properties:
                      issuer:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: What the claim iss must be.
                      audiences:
                        minItems: 1
                        maxItems: 8
                        type: array
                        items:
                          type: string
                          minLength: 1
                          maxLength: 1024
                        description: The claim aud must have one of these.
                      jwks:
                        description: Its public keys, as a JSON Web Key Set.
                        type: string
                        minLength: 1
                        maxLength: 65536
                      secretRef:
                        description: A Secret that has that set in its entry jwks.json.
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            description: Its name.
                        required:
                          - name
                      remote:
                        description: Has the proxies fetch that set through the Network. Use {} for OpenID Connect discovery.
                        type: object
                        properties:
                          jwksURI:
                            description: Where the set is. By default the issuer's /.well-known/openid-configuration says so.
                            type: string
                            maxLength: 1024
                            pattern: ^https?:\/\/.+
                          caCertificateRef:
                            description: Trust the authorities in this object's entry ca.crt, and not the public ones.
                            type: object
                            properties:
                              kind:
                                default: ConfigMap
                                description: Its kind.
                                type: string
                                enum:
                                  - ConfigMap
                                  - Secret
                              name:
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                description: Its name.
                            required:
                              - name
                          refreshSeconds:
                            default: 60
                            description: How often the set is fetched again.
                            type: integer
                            minimum: 5
                            maximum: 86400
                    required:
                      - issuer
                      - audiences
                    x-kubernetes-validations:
                      - rule: "[has(self.jwks), has(self.secretRef), has(self.remote)].exists_one(given, given)"
                        message: is required, or else secretRef or remote, but only one of them
                        fieldPath: .jwks
              required:
                - targetRef
              x-kubernetes-validations:
                - rule: has(self.apiKeys) || has(self.jwt)
                  message: is required, or else jwt
                  fieldPath: .apiKeys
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
