# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: serviceroutings.netloom.dev
spec:
  group: netloom.dev
  scope: Namespaced
  names:
    kind: ServiceRouting
    listKind: ServiceRoutingList
    plural: serviceroutings
    singular: servicerouting
    shortNames:
      - nlsvc
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - type: string
          name: Service
          jsonPath: .spec.serviceRef.name
        - type: string
          name: Network
          jsonPath: .spec.network
        - type: string
          name: Cluster-IP
          jsonPath: .spec.service.ips[0]
        - type: integer
          name: Shard
          jsonPath: .spec.shard
        - type: date
          name: Age
          jsonPath: .metadata.creationTimestamp
      selectableFields:
        - jsonPath: .spec.network
      schema:
        openAPIV3Schema:
          description: A Service's ClusterIPs in a Network, with some of its endpoints. Its shards together list them all.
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
                serviceRef:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: Its name.
                  required:
                    - name
                  description: The Service.
                network:
                  type: string
                  maxLength: 127
                  description: The Network, as namespace/name.
                shard:
                  type: integer
                  minimum: 0
                  maximum: 16384
                  description: This shard's number. Shard 0 always exists; later ones go when they are empty.
                service:
                  description: The Service itself. Only shard 0 has it.
                  type: object
                  properties:
                    ips:
                      maxItems: 2
                      type: array
                      items:
                        type: string
                        maxLength: 49
                      description: Its ClusterIPs.
                    ports:
                      maxItems: 128
                      type: array
                      items:
                        type: object
                        properties:
                          protocol:
                            type: string
                            enum:
                              - TCP
                              - UDP
                            description: The protocol.
                          port:
                            type: integer
                            minimum: 1
                            maximum: 65535
                            description: The Service's port.
                        required:
                          - protocol
                          - port
                      description: Its ports.
                    affinitySeconds:
                      description: How long a client keeps its endpoint. Absent without affinity.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    local:
                      description: A client uses only the endpoints on its own Node.
                      type: boolean
                  required:
                    - ips
                    - ports
                endpoints:
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    properties:
                      podUID:
                        description: The Pod. It counts only once it has joined the Network.
                        type: string
                        maxLength: 128
                      ip:
                        description: The address, for an endpoint that names no Pod.
                        type: string
                        maxLength: 49
                      ports:
                        maxItems: 128
                        type: array
                        items:
                          type: object
                          properties:
                            protocol:
                              type: string
                              enum:
                                - TCP
                                - UDP
                              description: The protocol.
                            port:
                              type: integer
                              minimum: 1
                              maximum: 65535
                              description: The Service's port.
                            targetPort:
                              type: integer
                              minimum: 1
                              maximum: 65535
                              description: The endpoint's port.
                          required:
                            - protocol
                            - port
                            - targetPort
                        description: The ports that it serves.
                      draining:
                        description: It is terminating, and gets new connections only if no other can.
                        type: boolean
                    required:
                      - ports
                  description: The endpoints in this shard.
              required:
                - serviceRef
                - network
                - shard
                - endpoints
              x-kubernetes-map-type: atomic
              description: What is recorded.
