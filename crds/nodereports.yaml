# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodereports.netloom.dev
spec:
  group: netloom.dev
  scope: Cluster
  names:
    kind: NodeReport
    listKind: NodeReportList
    plural: nodereports
    singular: nodereport
    shortNames:
      - nlreport
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - type: string
          name: Network
          jsonPath: .spec.network
        - type: string
          name: Takes-In
          jsonPath: .spec.inForce.takesIn
        - type: string
          name: Error
          jsonPath: .spec.error
        - type: date
          name: Age
          jsonPath: .metadata.creationTimestamp
      selectableFields:
        - jsonPath: .spec.nodeName
        - jsonPath: .spec.network
      schema:
        openAPIV3Schema:
          description: What one Node has programmed of one Network. Its agent writes it.
          type: object
          x-kubernetes-validations:
            - rule: "self.spec.nodeName.size() > 244 ? self.metadata.name.size() > 244 && self.metadata.name == '%s%s.%d'.format([ self.spec.nodeName.substring(0, 224), self.metadata.name.substring(224, 244), self.spec.networkID]) : self.metadata.name == '%s.%d'.format([self.spec.nodeName, self.spec.networkID])"
              message: metadata.name must be spec.nodeName, a dot and spec.networkID; a name of over 244 characters is cut to 224 and a digest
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
                nodeName:
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  description: The Node.
                networkID:
                  type: integer
                  minimum: 0
                  maximum: 16777215
                  description: The Network's ID. No other namespace gets it while this report exists.
                network:
                  type: string
                  maxLength: 127
                  description: The Network, as namespace/name.
                held:
                  maxItems: 16384
                  type: array
                  items:
                    type: string
                    maxLength: 49
                  description: The public addresses that it may have programmed. No other namespace gets them.
                inForce:
                  description: What its last successful sync put into the kernel.
                  type: object
                  properties:
                    addresses:
                      maxItems: 16384
                      type: array
                      items:
                        type: string
                        maxLength: 49
                      description: The public addresses that it can serve.
                    takesIn:
                      maxItems: 16384
                      type: array
                      items:
                        type: string
                        maxLength: 49
                      description: Those that it draws traffic for.
                    draining:
                      type: boolean
                      description: It knows that it is being drained, and has handed over what it can.
                    instances:
                      maxItems: 16384
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            description: Its name.
                          uid:
                            type: string
                            minLength: 1
                            maxLength: 128
                            description: Its UID.
                          generation:
                            type: integer
                            minimum: -9007199254740991
                            maximum: 9007199254740991
                            format: int64
                            description: The generation that is in force.
                        required:
                          - name
                          - uid
                          - generation
                      description: Its Instances.
                    balancers:
                      maxItems: 16384
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            description: Its name.
                          uid:
                            type: string
                            minLength: 1
                            maxLength: 128
                            description: Its UID.
                          generation:
                            type: integer
                            minimum: -9007199254740991
                            maximum: 9007199254740991
                            format: int64
                            description: The generation that is in force.
                          addresses:
                            maxItems: 16384
                            type: array
                            items:
                              type: string
                              maxLength: 49
                            description: The addresses that it is served on.
                          backends:
                            type: string
                            maxLength: 32
                            description: A digest of the backends that the Node knows of.
                          healthy:
                            maxItems: 16384
                            type: array
                            items:
                              type: string
                              maxLength: 63
                            description: The backends on this Node that pass the health check.
                        required:
                          - name
                          - uid
                          - generation
                          - addresses
                          - backends
                          - healthy
                      description: The Network's balancers.
                    resolvesPeers:
                      description: Its agent needs no NetworkPolicyRules. One of an earlier release does.
                      type: boolean
                    policies:
                      maxItems: 16384
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            description: Its name.
                          uid:
                            type: string
                            minLength: 1
                            maxLength: 128
                            description: Its UID.
                          generation:
                            type: integer
                            minimum: -9007199254740991
                            maximum: 9007199254740991
                            format: int64
                            description: The generation that is in force.
                          targets:
                            type: integer
                            minimum: 0
                            maximum: 2147483647
                            description: On how many interfaces of this Node.
                          unheard:
                            description: It has domainNames, and a target whose lookups the agent cannot see.
                            type: boolean
                        required:
                          - name
                          - uid
                          - generation
                          - targets
                      description: The policies that have targets on it.
                    endpoints:
                      description: The PrivateEndpoints that it serves.
                      maxItems: 16384
                      type: array
                      items:
                        type: string
                        maxLength: 63
                    consumers:
                      description: The slots of the consumers that it admits.
                      maxItems: 16384
                      type: array
                      items:
                        type: integer
                        minimum: 0
                        maximum: 2147483647
                    guardrails:
                      description: The ClusterNetworkPolicies that it has a version of.
                      maxItems: 16384
                      type: array
                      items:
                        type: string
                        maxLength: 253
                    imposed:
                      description: A digest of the Network's guardrails and limits.
                      type: string
                      maxLength: 32
                  required:
                    - addresses
                    - takesIn
                    - draining
                    - instances
                    - balancers
                    - policies
                throttled:
                  description: The limits at which it has lately dropped packets.
                  maxItems: 3
                  type: array
                  items:
                    type: string
                    enum:
                      - ingressBandwidth
                      - egressBandwidth
                      - connections
                error:
                  description: Why its last sync failed.
                  type: string
                  maxLength: 1024
              required:
                - nodeName
                - networkID
                - network
                - held
              x-kubernetes-map-type: atomic
              description: What is recorded.
