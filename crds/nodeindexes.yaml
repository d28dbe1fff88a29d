# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeindexes.netloom.dev
spec:
  group: netloom.dev
  scope: Cluster
  names:
    kind: NodeIndex
    listKind: NodeIndexList
    plural: nodeindexes
    singular: nodeindex
    shortNames:
      - nlindex
    categories:
      - netloom-ledger
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - type: string
          name: Node
          jsonPath: .spec.claimRef.name
        - type: date
          name: Age
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: The claim on one Node index. Its name is the index, so there cannot be a second.
          type: object
          x-kubernetes-validations:
            - rule: self.metadata.name.matches('^[1-9][0-9]{0,4}$') && int(self.metadata.name) <= 65535
              message: metadata.name must be a number from 1 to 65535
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
                claimRef:
                  type: object
                  properties:
                    group:
                      type: string
                      maxLength: 253
                      description: The holder's API group.
                    resource:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      description: The holder's resource, in the plural.
                    namespace:
                      type: string
                      maxLength: 0
                      description: Empty, since the holder is in none.
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      description: The holder's name.
                    uid:
                      type: string
                      minLength: 1
                      maxLength: 128
                      description: The holder's UID. An unreleased claim passes to a new holder of the same name.
                  required:
                    - group
                    - resource
                    - namespace
                    - name
                    - uid
                  x-kubernetes-validations:
                    - rule: has(self.group) == has(oldSelf.group) && (!has(self.group) || self.group == oldSelf.group)
                      message: is immutable
                      fieldPath: .group
                    - rule: has(self.resource) == has(oldSelf.resource) && (!has(self.resource) || self.resource == oldSelf.resource)
                      message: is immutable
                      fieldPath: .resource
                    - rule: has(self.name) == has(oldSelf.name) && (!has(self.name) || self.name == oldSelf.name)
                      message: is immutable
                      fieldPath: .name
                  description: Who holds it.
              required:
                - claimRef
              description: What is recorded.
