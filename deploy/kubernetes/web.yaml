apiVersion: apps/v1
kind: Deployment
metadata:
  name: cocreate-web
spec:
  replicas: 2
  selector:
    matchLabels:
      app: cocreate-web
  template:
    metadata:
      labels:
        app: cocreate-web
    spec:
      # Longer than the pause below and COCREATE_DRAIN_SECONDS together.
      terminationGracePeriodSeconds: 80
      containers:
        - name: cocreate
          ports:
            - name: http
              containerPort: 8000
          startupProbe:
            httpGet:
              path: /health
              port: http
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet:
              path: /health
              port: http
            timeoutSeconds: 10
          readinessProbe:
            httpGet:
              path: /ready
              port: http
            periodSeconds: 5
            timeoutSeconds: 10
          lifecycle:
            # SIGTERM closes the port at once, so the service gets time to drop this pod first.
            preStop:
              exec:
                command: [sleep, "5"]
---
apiVersion: v1
kind: Service
metadata:
  name: cocreate
spec:
  selector:
    app: cocreate-web
  ports:
    - name: http
      port: 80
      targetPort: http
