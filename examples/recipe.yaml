# A recipe for PostgreSQL, and a System that begins a component from it.
#   transship system render -f examples/recipe.yaml               the plain manifests
#   transship system render -f examples/recipe.yaml --operators   what the cluster's owner installs first
apiVersion: transship.dev/v1alpha1
kind: Recipe
metadata:
  name: postgres
spec:
  description: A small PostgreSQL server, run by CloudNativePG.
  port: 5432
  operator:
    chart: cloudnative-pg
    repository: https://cloudnative-pg.github.io/charts
    release: cnpg
    namespace: cnpg-system
    values:
      replicaCount: 1
  manifest:
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    spec:
      instances: 1
      storage: {size: 2Gi}
---
apiVersion: transship.dev/v1alpha1
kind: System
metadata:
  name: ledger
spec:
  links:
    - {from: probe, to: db, port: 5432}
  components:
    - name: probe
      manifest:
        apiVersion: batch/v1
        kind: CronJob
        spec:
          schedule: "*/5 * * * *"
          jobTemplate:
            spec:
              template:
                spec:
                  restartPolicy: Never
                  containers:
                    - name: probe
                      image: busybox:1
                      command: [nc, -z, ledger-db, "5432"]
      onStop: {suspend: true}
    - name: db
      recipe: postgres
      # A merge patch of the recipe's manifest.
      manifest:
        spec: {instances: 2}
