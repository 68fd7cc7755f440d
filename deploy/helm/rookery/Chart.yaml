apiVersion: v2
name: rookery
description: A distributed arena for game engines
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.23.0-0"
