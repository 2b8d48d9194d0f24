# Three tiers: web calls api, and api calls db, each by the name of its link's Service.
# Every tier answers with a line of its own, followed by the answer of the next.
# Apply it in the hub's cluster. To break a tier, remove /www/healthy in its pod.
apiVersion: transship.dev/v1alpha1
kind: System
metadata:
  name: shop
spec:
  links:
    - {from: web, to: api, port: 80, targetPort: 8080, traffic: 100Ki, replies: 1Mi}
    - {from: api, to: db, port: 80, targetPort: 8080, traffic: 1Mi, replies: 2Mi}
  components:
    - name: db
      # It prefers the cloud, and the other tiers cannot be parted from it.
      classification: NC
      manifest:
        apiVersion: apps/v1
        kind: Deployment
        spec:
          replicas: 1
          selector:
            matchLabels: {app: db}
          template:
            metadata:
              labels: {app: db}
            spec:
              terminationGracePeriodSeconds: 1
              containers:
                - &tier
                  name: main
                  image: busybox:1
                  command:
                    - sh
                    - -c
                    - |
                      mkdir -p /www/cgi-bin && cd /www && touch healthy
                      cat > cgi-bin/index.cgi <<'END'
                      #!/bin/sh
                      printf 'Content-Type: text/plain\r\n\r\n%s on %s\n' "$TIER" "$NODE"
                      [ -z "$NEXT" ] || printf 'GET / HTTP/1.0\r\n\r\n' | nc -w 2 "$NEXT" 80 | sed '1,/^\r$/d'
                      END
                      chmod +x cgi-bin/index.cgi && exec httpd -f -p "${PORT:-8080}"
                  env:
                    - {name: TIER, value: db}
                    - &node
                      name: NODE
                      valueFrom:
                        fieldRef: {fieldPath: spec.nodeName}
                  readinessProbe:
                    httpGet: {path: /healthy, port: 8080}
                    periodSeconds: 1
                    timeoutSeconds: 10
                  resources:
                    requests: {cpu: 10m, memory: 16Mi}

    - name: api
      # While db is in trouble, one pod is enough.
      onStop: {scale: 1}
      manifest:
        apiVersion: apps/v1
        kind: Deployment
        spec:
          replicas: 2
          selector:
            matchLabels: {app: api}
          template:
            metadata:
              labels: {app: api}
            spec:
              terminationGracePeriodSeconds: 1
              containers:
                - <<: *tier
                  env:
                    - {name: TIER, value: api}
                    - {name: NEXT, value: shop-db}
                    - *node

    - name: web
      # While api or db is in trouble, its settings say so.
      onStop:
        configMap: {name: web, key: mode, value: maintenance}
      manifest:
        apiVersion: apps/v1
        kind: Deployment
        spec:
          replicas: 1
          selector:
            matchLabels: {app: web}
          template:
            metadata:
              labels: {app: web}
            spec:
              terminationGracePeriodSeconds: 1
              containers:
                - <<: *tier
                  env:
                    - {name: TIER, value: web}
                    - {name: NEXT, value: shop-api}
                    - *node
                  volumeMounts:
                    - {name: settings, mountPath: /settings}
              volumes:
                - name: settings
                  configMap: {name: web}
      extras:
        - apiVersion: v1
          kind: ConfigMap
          metadata: {name: web}
          data: {mode: open}
        - apiVersion: v1
          kind: Service
          metadata: {name: web}
          spec:
            type: NodePort
            selector: {app: web}
            ports:
              - {name: http, port: 80, targetPort: 8080}
