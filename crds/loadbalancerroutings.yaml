# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: loadbalancerroutings.netloom.dev
spec:
  group: netloom.dev
  scope: Namespaced
  names:
    kind: LoadBalancerRouting
    listKind: LoadBalancerRoutingList
    plural: loadbalancerroutings
    singular: loadbalancerrouting
    shortNames:
      - nlrouting
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - type: string
          name: Balancer
          jsonPath: .spec.loadBalancerRef.name
        - type: integer
          name: Shard
          jsonPath: .spec.shard
        - type: date
          name: Age
          jsonPath: .metadata.creationTimestamp
      selectableFields:
        - jsonPath: .spec.networkRef.name
      schema:
        openAPIV3Schema:
          description: Some of a balancer's backends. Its shards together list them all, each once.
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
                loadBalancerRef:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: Its name.
                  required:
                    - name
                  description: The balancer.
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
                  description: The balancer's Network.
                shard:
                  type: integer
                  minimum: 0
                  maximum: 16384
                  description: This shard's number. Shard 0 always exists; later ones go when they are empty.
                backends:
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 63
                        description: The NetworkInterface.
                      ips:
                        maxItems: 2
                        type: array
                        items:
                          type: string
                          maxLength: 49
                        description: Its private addresses, of the balancer's families.
                      node:
                        description: The Node that it is on.
                        type: string
                        maxLength: 253
                      ports:
                        description: "For a Service's Pod: the ports that it serves. Absent means all."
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
                              description: The balancer's port.
                            targetPort:
                              type: integer
                              minimum: 1
                              maximum: 65535
                              description: The backend's port.
                          required:
                            - protocol
                            - port
                            - targetPort
                      draining:
                        description: Its Pod is ending, and gets new connections only if no other can.
                        type: boolean
                    required:
                      - name
                      - ips
                  description: The backends in this shard.
              required:
                - loadBalancerRef
                - networkRef
                - shard
                - backends
              x-kubernetes-map-type: atomic
              description: What is recorded.
