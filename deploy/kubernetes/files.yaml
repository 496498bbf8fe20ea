apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: cocreate-files
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 10Gi
