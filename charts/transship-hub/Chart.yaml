apiVersion: v2
name: transship-hub
description: Decides in which Kubernetes cluster each application runs
type: application
version: 0.1.0
appVersion: 0.1.0
# The webhook's match conditions are stable from 1.30.
kubeVersion: ">=1.30.0-0"
