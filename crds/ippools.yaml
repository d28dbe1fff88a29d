# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ippools.netloom.dev
spec:
  group: netloom.dev
  scope: Cluster
  names:
    kind: IPPool
    listKind: IPPoolList
    plural: ippools
    singular: ippool
    shortNames:
      - nlpool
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
          name: Prefixes
          jsonPath: .spec.prefixes
        - type: string
          name: Class
          jsonPath: .spec.className
          priority: 1
        - type: string
          name: Capacity
          jsonPath: .status.capacity
        - type: integer
          name: Used
          jsonPath: .status.used
        - type: integer
          name: Stranded
          jsonPath: .status.stranded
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
      schema:
        openAPIV3Schema:
          description: Public addresses that namespaces may hold. Holders keep what an edit or a deletion takes out.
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
                className:
                  description: The NetworkClass whose Networks it serves. Absent means those on Linux.
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                prefixes:
                  description: The addresses to hand out, but for network and broadcast addresses. Without any, its class's cloud chooses.
                  minItems: 1
                  maxItems: 64
                  type: array
                  items:
                    type: string
                    maxLength: 49
                    x-kubernetes-validations:
                      - rule: isCIDR(self)
                        message: must be a prefix in CIDR notation, such as 10.0.0.0/24 or fd00::/64
                      - rule: "!isCIDR(self) || cidr(self) in [cidr(self).masked()]"
                        message: must not have host bits set
                        messageExpression: "'has host bits set; did you mean %s?'.format([string(cidr(self).masked())])"
                  x-kubernetes-validations:
                    - rule: "!self.all(a, isCIDR(a)) || self.all(a, self.exists_one(b, cidr(a).containsCIDR(b)))"
                      message: must not overlap one another
                exclude:
                  description: Parts of the prefixes that are never handed out.
                  maxItems: 256
                  type: array
                  items:
                    type: string
                    maxLength: 49
                    x-kubernetes-validations:
                      - rule: isCIDR(self)
                        message: must be a prefix in CIDR notation, such as 10.0.0.0/24 or fd00::/64
                      - rule: "!isCIDR(self) || cidr(self) in [cidr(self).masked()]"
                        message: must not have host bits set
                        messageExpression: "'has host bits set; did you mean %s?'.format([string(cidr(self).masked())])"
                namespaceSelector:
                  description: The namespaces that may use it. Absent means all.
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
                maxPerNamespace:
                  description: The most addresses for one namespace. Lowering it revokes none. Absent means half of each family, but at least one.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                autoAssign:
                  default: true
                  description: False serves only requests that name this pool or one of its addresses.
                  type: boolean
              x-kubernetes-validations:
                - rule: has(self.prefixes) || has(self.className)
                  message: is required without spec.className
                  fieldPath: .prefixes
                - rule: has(self.prefixes) || !has(self.exclude)
                  message: needs spec.prefixes
                  fieldPath: .exclude
                - rule: has(self.className) == has(oldSelf.className) && (!has(self.className) || self.className == oldSelf.className)
                  message: is immutable
                  fieldPath: .className
              description: What is asked for.
            status:
              description: What the operator found.
              type: object
              properties:
                capacity:
                  description: How many addresses it can hand out in all, unless a cloud chooses them.
                  type: string
                  maxLength: 40
                used:
                  description: How many of those are held.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                stranded:
                  description: How many held addresses came from it but are no longer in it.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                ranges:
                  description: "What it has in effect: its prefixes, less exclusions."
                  maxItems: 320
                  type: array
                  items:
                    type: object
                    properties:
                      first:
                        type: string
                        maxLength: 45
                        x-kubernetes-validations:
                          - rule: isIP(self)
                            message: must be an IP address such as 10.0.0.1 or fd00::1, without leading zeros, a zone or an IPv4-mapped form
                        description: The first address.
                      last:
                        type: string
                        maxLength: 45
                        x-kubernetes-validations:
                          - rule: isIP(self)
                            message: must be an IP address such as 10.0.0.1 or fd00::1, without leading zeros, a zone or an IPv4-mapped form
                        description: The last address.
                    required:
                      - first
                      - last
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
