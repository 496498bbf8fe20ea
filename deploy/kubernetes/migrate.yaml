apiVersion: batch/v1
kind: Job
metadata:
  name: cocreate-migrate
spec:
  backoffLimit: 4
  # A job cannot be changed, so it has to be gone before the next upgrade.
  ttlSecondsAfterFinished: 300
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: cocreate
          args: [cocreate, migrate]
