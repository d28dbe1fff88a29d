# Generated from package.json by `npm run generate`.
apiVersion: v2
name: netloom
description: Gives each tenant a cloud-style network
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.31.0-0"
