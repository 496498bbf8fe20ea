apiVersion: apps/v1
kind: Deployment
metadata:
  name: cocreate-worker
spec:
  replicas: 2
  selector:
    matchLabels:
      app: cocreate-worker
  template:
    metadata:
      labels:
        app: cocreate-worker
    spec:
      containers:
        # It needs no probe: it exits if Celery stops.
        - name: cocreate
          args: [cocreate, worker]
