# A web application that answers with the name of the node it runs on.
# In the local fleet a real node is named after its cluster.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: web
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  greeting: Hello from
---
apiVersion: v1
kind: Secret
metadata:
  name: web
stringData:
  password: example-password
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      serviceAccountName: web
      terminationGracePeriodSeconds: 1
      securityContext: {runAsNonRoot: true, runAsUser: 65532}
      containers:
        - name: web
          image: busybox:1
          command: [sh, -c, 'echo "$GREETING $NODE" > /www/index.html && exec httpd -f -p 8080 -h /www']
          env:
            - name: NODE
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - name: GREETING
              valueFrom:
                configMapKeyRef: {name: web, key: greeting}
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: web, key: password}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /, port: http}
            periodSeconds: 1
            timeoutSeconds: 10
          resources:
            requests: {cpu: 10m, memory: 16Mi}
          volumeMounts:
            - {name: www, mountPath: /www}
      volumes:
        - name: www
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  type: NodePort
  selector: {app: web}
  ports:
    - {name: http, port: 80, targetPort: http}
